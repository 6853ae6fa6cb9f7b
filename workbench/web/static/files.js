// Choosing files, sending them, and saying what their columns hold.

import { $, all, own, parsed } from "./parts.js";

/** A drop only chooses the files. Nothing is sent until the form is. */
export function acceptDrops(input) {
  const zone = input.closest(".drop");
  const check = () => {
    const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(
      bytes > input.dataset.maxMb * 1e6 ? `The limit is ${input.dataset.maxMb} MB. Send fewer at a time, or use: workbench recognize FILE`
        : input.files.length > 1 && !input.multiple ? "Drop one file at a time." : "");
    if (!input.validity.valid) input.reportValidity();
  };
  input.addEventListener("change", check);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
    });
  }
  document.addEventListener("drop", ({ dataTransfer: { files } }) => {
    if (!files.length) return;
    input.files = files;
    $("[name=site]", input.form)?.focus();
    check();
  });
}

/** Unlike a plain form, or `fetch`, this tells how much has gone. */
export function sendWithProgress(form) {
  const [state, button] = [$(".sending", form), $("button.primary", form)];
  const [bar, words, cancel] = state.children;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const request = new XMLHttpRequest();
    const stop = (why) => {
      words.textContent = why;
      bar.hidden = cancel.hidden = true;
      button.disabled = false;
    };
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = loaded / total;
      words.textContent = `Sent ${(loaded / 1e6).toFixed(0)} of ${(total / 1e6).toFixed(0)} MB`;
    };
    request.upload.onload = () => (cancel.hidden = true); // From here on, it is the job that can be cancelled.
    request.onabort = () => stop("Cancelled. Nothing was stored.");
    request.onerror = () => stop("The files did not arrive. Is the server still running?");
    request.onload = () => {
      const next = request.getResponseHeader("Location");
      if (next) return location.assign(next);
      const isPage = request.getResponseHeader("Content-Type").includes("html");
      stop(isPage ? $(".problem", parsed(request.responseText)).textContent : request.responseText.replace(/^{"detail":"|"}$/g, ""));
    };
    cancel.onclick = () => request.abort();
    state.hidden = bar.hidden = cancel.hidden = false;
    button.disabled = true;
    request.open("POST", own(form.getAttribute("action")));
    request.setRequestHeader("Workbench-Scripted", "1");
    request.send(new FormData(form));
  });
}

/** Offers only the units of what the column is said to hold. Of a typed unit and a chosen one, the later stays. */
export function chooseUnit(column) {
  const [holds, unit] = all("select", column);
  const offer = () => {
    const { dimension } = holds.selectedOptions[0].dataset;
    for (const option of all("[data-dimension]", unit)) option.hidden = option.disabled = option.dataset.dimension !== dimension;
    if (unit.selectedOptions[0].disabled) unit.selectedIndex = 0;
    unit.classList.toggle("unseen", !dimension);
  };
  holds.addEventListener("change", offer);
  offer();
  const typed = unit.form.elements.unit;
  const its = () => new RegExp(`(^|[;,\\s]+)${holds.value}\\s*=\\s*[^;,]*?(?=$|[;,]|\\s+\\w+=)`, "i");
  unit.addEventListener("change", () => unit.selectedIndex && (typed.value = typed.value.replace(its(), "").replace(/^[;,\s]+/, "")));
  typed.addEventListener("input", () => its().test(typed.value) && (unit.selectedIndex = 0));
}
