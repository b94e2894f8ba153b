// Photos for an expert. Each one that she takes or chooses joins a list, and is scaled down for a weak signal.
// The list is kept in a file field, so the form is sent like any other. What the browser cannot read goes as it is.
(() => {
  const QUALITY = 0.9;
  const PREVIEW_PIXELS = 320;
  const lists = new WeakMap();
  // One photo is unpacked at a time, since a few at once would exhaust a phone's memory.
  let scaling = Promise.resolve();

  function drawn(image, longest) {
    const scale = Math.min(1, longest / Math.max(image.width, image.height));
    const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(side * scale)));
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white", imageSmoothingQuality: "high" });
    pen.fillRect(0, 0, width, height);
    pen.drawImage(image, 0, 0, width, height);
    return canvas;
  }

  function hold(picker) {
    const held = new DataTransfer();
    for (const { file } of lists.get(picker)) held.items.add(file);
    picker.querySelector("input[data-pending]").files = held.files;
  }

  function remove(picker, photo) {
    lists.get(picker).delete(photo);
    photo.row.remove();
    hold(picker);
  }

  async function scale(picker, photo) {
    const image = await createImageBitmap(photo.file).catch(() => null);
    if (image) {
      const canvas = drawn(image, Number(picker.dataset.maxPixels));
      image.close();
      const blob = await new Promise((done) => canvas.toBlob(done, "image/jpeg", QUALITY));
      if (blob) photo.file = new File([blob], photo.file.name, { type: blob.type });
      photo.row.querySelector(".preview").replaceChildren(drawn(canvas, PREVIEW_PIXELS));
    }
    if (photo.file.size <= Number(picker.dataset.maxBytes)) return hold(picker);
    picker.querySelector("[data-too-large]").hidden = false;
    remove(picker, photo);
  }

  function add(picker, file) {
    const photo = { file, row: picker.querySelector("template").content.firstElementChild.cloneNode(true) };
    photo.row.querySelector(".preview").textContent = file.name;
    photo.row.querySelector(".visually-hidden").textContent = ` ${file.name}`;
    photo.row.querySelector("button").addEventListener("click", () => remove(picker, photo));
    picker.querySelector(".photo-list").append(photo.row);
    lists.get(picker).add(photo);
    scaling = scaling.then(() => scale(picker, photo)).catch(() => {});
  }

  document.addEventListener("change", ({ target }) => {
    const picker = target.closest(".pickers")?.closest(".photo-picker");
    if (!picker) return;
    if (!lists.has(picker)) lists.set(picker, new Set());
    const room = Number(picker.dataset.maxFiles) - lists.get(picker).size;
    picker.querySelector("[data-too-many]").hidden = target.files.length <= room;
    picker.querySelector("[data-too-large]").hidden = true;
    for (const file of [...target.files].slice(0, room)) add(picker, file);
    hold(picker);
    target.value = "";
  });
})();
