// Optional: without this script the forms still save, and a button updates the preview.
"use strict";

function warnBeforeLosing(form) {
  let unsaved = form.dataset.editor === "unsaved";
  form.addEventListener("input", ({ target }) => {
    if (target.name === "_cell") return;
    unsaved = true;
    form.querySelector("[data-unsaved]")?.removeAttribute("hidden");
  });
  form.addEventListener("submit", () => (unsaved = false));
  form.querySelector("[data-cancel]")?.addEventListener("click", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

function previewLive(form, frame) {
  const note = form.querySelector("[data-note]");
  let timer, request, scrolled = 0;

  function dress() {
    if (!frame.contentDocument?.body) return;
    // The frame runs no script, so do what the participant's would, and fit their page into half of ours.
    frame.contentDocument.querySelectorAll(".slider").forEach((slider) => (slider.hidden = false));
    frame.contentDocument.documentElement.style.fontSize = "87.5%";
    frame.contentWindow.scrollTo(0, scrolled);
  }

  async function update() {
    request?.abort();
    request = new AbortController();
    const body = new URLSearchParams(new FormData(form));
    body.set("do", "preview");
    body.set("_focus", document.activeElement.name ?? "");
    try {
      const preview = await (await fetch(location.href, { method: "POST", body, signal: request.signal })).json();
      const page = new DOMParser().parseFromString(preview.html, "text/html");
      scrolled = frame.contentWindow.scrollY;
      if (preview.html && frame.contentDocument.querySelector("main")) {
        frame.contentDocument.body.replaceWith(page.body);
        dress();
      } else if (preview.html) frame.srcdoc = preview.html;
      note.textContent = preview.note;
    } catch (error) {
      if (error.name === "AbortError") return;
      note.textContent = "The server isn't answering, or you were signed out. If so, Save keeps your text while you sign in.";
    }
    note.hidden = !note.textContent;
  }

  for (const type of ["input", "focusin"]) {
    form.addEventListener(type, ({ target }) => {
      if (!target.matches("input, textarea, select")) return;
      clearTimeout(timer);
      timer = setTimeout(update, 300);
    });
  }
  frame.addEventListener("load", dress);
  dress();
}

function assist(form) {
  const redraw = form.querySelector("[data-redraw]");
  let lastText = form.querySelector("textarea[data-pipes]") ?? form.querySelector("[data-pipes]");
  redraw.hidden = true;
  form.addEventListener("focusin", ({ target }) => target.matches("[data-pipes]") && (lastText = target));
  form.addEventListener("change", ({ target }) => {
    if (target.matches(".condition-field > select")) form.elements[`${target.name}.own`].value = "";
    if (!target.matches("[data-key=type] select")) return;
    redraw.value = `retype:${target.name}`;
    form.requestSubmit(redraw);
  });
  form.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-pipe]") || !lastText) return;
    lastText.setRangeText(target.textContent, lastText.selectionStart, lastText.selectionEnd, "end");
    lastText.focus();
    lastText.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

function numberLines(source) {
  const [gutter, text] = source.children;
  const number = () => (gutter.textContent = `${text.value.split("\n").map((_, index) => index + 1).join("\n")}\n\n\n`);
  text.addEventListener("input", number);
  text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
  number();
  for (const link of document.querySelectorAll("[data-line]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const lines = text.value.split("\n").slice(0, link.dataset.line);
      const end = lines.join("\n").length;
      text.focus();
      text.setSelectionRange(end - lines.at(-1).length, end);
      text.scrollTop = (lines.length - 5) * parseFloat(getComputedStyle(text).lineHeight);
    });
  }
}

for (const form of document.querySelectorAll("[data-editor]")) {
  warnBeforeLosing(form);
  if (form.querySelector("iframe")) {
    assist(form);
    previewLive(form, form.querySelector("iframe"));
  }
}
document.querySelectorAll(".source").forEach(numberLines);
