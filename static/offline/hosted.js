// A browser runs no module from a page that was opened as a file, so an exported guide says why nothing would happen.
if (location.protocol === "file:") document.getElementById("unhosted").hidden = false;
