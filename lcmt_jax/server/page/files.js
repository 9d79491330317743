// Takes files from the user, and gives files back.

import { element } from "./dom.js";

/** Calls `take` with the file that is chosen through `button`. */
export function onChosen(button, input, take) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // Otherwise choosing the same file again would fire no event.
    if (file) take(file);
  });
}

/** Calls `take` with the files that are dropped on `area`, and outlines `card` meanwhile. */
export function onDropped(area, card, take) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    area.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      card.classList.toggle("dropping", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) take(...event.dataTransfer.files);
    });
  }
}

/** Throws unless `file` may be sent. A browser reports a refused upload as a lost connection. */
export function checkUpload(file, others, limit) {
  if (others.length) throw new Error("Drop one file at a time.");
  if (file.size > limit) {
    const megabytes = (limit / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });
    throw new Error(`${file.name} is over this server's limit of ${megabytes} MB. Split it.`);
  }
}

export function save(blob, name) {
  // With this type, a translated web page is saved and never run as a page of this server.
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
