// Dropping photos and folders on the page, and dragging pictures from the library to their places.
(() => {
  const upload = document.getElementById("upload");
  let dragged = null;
  const unmark = () => document.querySelector(".over")?.classList.remove("over");
  const zoneOf = (event) => event.target.closest("[data-place]") ?? (dragged ? null : upload);

  const named = (file, path = file.name) => [{ file, path }];
  const isPhoto = (file) => file.type.startsWith("image/") || /\.hei[cf]$/i.test(file.name);

  async function photosIn(entry) {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) {
      const file = await new Promise((done, failed) => entry.file(done, failed));
      return isPhoto(file) ? named(file, entry.fullPath.slice(1)) : [];
    }
    // A folder is read a hundred entries at a time, until none is left.
    const [reader, photos] = [entry.createReader(), []];
    for (let batch; (batch = await new Promise((done, failed) => reader.readEntries(done, failed))).length; ) {
      for (const child of batch) photos.push(...(await photosIn(child)));
    }
    return photos;
  }

  function send(photos, place) {
    const problem = document.getElementById("upload-problem");
    problem.textContent = !photos.length ? upload.dataset.none : photos.length > upload.dataset.most ? upload.dataset.tooMany : "";
    problem.hidden = !problem.textContent;
    if (!problem.hidden) return problem.scrollIntoView({ block: "center" });
    const transfer = new DataTransfer();
    for (const { file } of photos) transfer.items.add(file);
    upload.elements.photos.files = transfer.files;
    upload.elements.paths.value = photos.map(({ path }) => path).join("\n");
    upload.elements.place.value = place;
    upload.requestSubmit();
  }

  document.addEventListener("dragstart", ({ target }) => (dragged = target.closest?.(".library li")));
  document.addEventListener("dragend", () => (dragged = unmark()));
  document.addEventListener("dragleave", unmark);
  document.addEventListener("dragover", (event) => {
    if (!dragged && !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zoneOf(event)?.classList.add("over");
  });
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    unmark();
    const zone = zoneOf(event);
    if (dragged && zone) {
      dragged.querySelector("input").checked = true;
      zone.querySelector("[name=attach]").click();
    } else if (zone && event.dataTransfer.files.length) {
      // What was dropped can be asked for only during the event.
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? photosIn(item.webkitGetAsEntry()) : named(item.getAsFile())));
      Promise.all(found).then((lists) => send(lists.flat(), zone.dataset.place ?? ""));
    }
    dragged = null;
  });
  // After Back, the form may still hold the place of the last drop.
  upload.elements.photos.addEventListener("change", () => (upload.elements.place.value = upload.elements.paths.value = ""));
  upload.addEventListener("submit", () => upload.querySelector("button").setAttribute("aria-busy", "true"));
})();
