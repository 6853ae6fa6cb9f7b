// What the pages do beyond links and forms. Each part looks for its own data- attribute.

const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Calls `work` once typing pauses. `isLatest()` tells it whether a later call has been asked for since. */
function afterTyping(work) {
  let latest;
  return () => {
    clearTimeout(latest);
    const own = (latest = setTimeout(() => work(() => own === latest), 150));
  };
}

/** A part of a page, which the server has escaped. A whole page means that something went wrong. */
async function fetchPart(address) {
  const response = await fetch(address);
  const parsed = new DOMParser().parseFromString(await response.text(), "text/html");
  return response.ok ? parsed.body.childNodes : all(".problem", parsed);
}

function keys() {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=file], [type=checkbox]), select, textarea");
    if (typing && event.key === "Escape") event.target.blur();
    if (typing || event.metaKey || (event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph")) return;
    const target = all("[data-key]").find((element) => element.dataset.key === event.key);
    if (target) {
      event.preventDefault();
      if (target.matches("input")) target.select();
      else if (!event.repeat) target.click(); // A key that is held down must not review train after train.
    } else if (event.key === "j" || event.key === "k") {
      const rows = all("a.row");
      rows[rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1)]?.focus();
    }
  });
}

function forms() {
  document.addEventListener("formdata", ({ target, formData }) => {
    if (target.method !== "get") return;
    for (const [name, value] of [...formData]) if (!value) formData.delete(name); // For a short address.
  }, true);
  document.addEventListener("submit", ({ target, submitter }) => {
    if (target.method !== "post") return;
    if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
    for (const button of all("form[method=post] button")) button.disabled = true;
  });
  window.addEventListener("pageshow", (event) => event.persisted && location.reload());
}

function suggestEmitters(input) {
  input.addEventListener("input", afterTyping(async (isLatest) => {
    const response = await fetch(`/api/emitters?${new URLSearchParams({ text: input.value, limit: 12 })}`);
    const found = response.ok ? await response.json() : [];
    if (isLatest()) input.list.replaceChildren(...found.map(({ name }) => new Option("", name)));
  }));
}

function previewMode(fields) {
  const showKind = () => {
    for (const group of all("[data-kinds]", fields)) {
      group.hidden = group.disabled = !group.dataset.kinds.split(" ").includes($("[name=kind]", fields).value);
    }
  };
  const preview = afterTyping(async (isLatest) => {
    const query = new URLSearchParams(all("[name]:enabled", fields).map(({ name, value }) => [name, value]));
    const part = await fetchPart(`/emitter/preview?${query}`);
    if (isLatest()) $("#preview").replaceChildren(...part);
  });
  for (const update of [showKind, preview]) {
    fields.addEventListener("input", update);
    update();
  }
}

function acceptDrops(input) {
  const zone = input.closest(".drop");
  const checkSize = () => {
    const tooLarge = input.files[0]?.size > input.dataset.maxMb * 1e6;
    input.setCustomValidity(tooLarge ? `The limit is ${input.dataset.maxMb} MB. Use: workbench recognize FILE` : "");
  };
  input.addEventListener("change", checkSize);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
    });
  }
  document.addEventListener("drop", ({ dataTransfer: { files } }) => {
    if (!files.length) return;
    input.files = files;
    checkSize();
    if (files.length > 1) input.setCustomValidity("Drop one file at a time.");
    input.form.requestSubmit($("button", input.form));
  });
}

function zoom(section) {
  const [start, stop, left, right] = ["start", "stop", "left", "right"].map((name) => +section.dataset[name]);
  const [area, image, selection] = [".zoomable", "img", ".selection"].map((part) => $(part, section));
  const show = (from, to) => { // As shares of what is shown now.
    if ((to - from) * (stop - start) < 2) return;
    const address = new URL(location);
    address.searchParams.set("start", (start + from * (stop - start)).toFixed(1));
    address.searchParams.set("stop", (start + to * (stop - start)).toFixed(1));
    address.hash = "zoom";
    location.replace(address);
  };
  for (const button of all("[data-zoom]", section)) {
    button.addEventListener("click", () => show(...button.dataset.zoom.split(" ").map(Number)));
  }

  let pressedAt = null;
  const across = (event) => event.clientX - area.getBoundingClientRect().left;
  const dragged = (event) => [pressedAt, across(event)].sort((a, b) => a - b);
  const share = (x) => ((x / area.clientWidth) * image.naturalWidth - left) / (image.naturalWidth - left - right);
  area.addEventListener("pointerdown", (event) => {
    if (event.button || !image.naturalWidth) return;
    pressedAt = across(event);
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    if (pressedAt === null) return;
    const [from, to] = dragged(event);
    Object.assign(selection.style, { left: `${from}px`, width: `${to - from}px` });
    selection.hidden = false;
  });
  area.addEventListener("pointerup", (event) => {
    const [from, to] = dragged(event);
    if (pressedAt !== null && to - from > 5) show(share(from), share(to));
  });
  area.addEventListener("lostpointercapture", () => {
    pressedAt = null;
    selection.hidden = true;
  });
}

keys();
forms();
all("[data-load]").forEach(async (part) => part.replaceChildren(...(await fetchPart(part.dataset.load))));
all("[list=emitters]").forEach(suggestEmitters);
all("[data-mode]").forEach(previewMode);
all("[data-max-mb]").forEach(acceptDrops);
all("#zoom").forEach(zoom);
