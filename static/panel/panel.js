// The panel's few behaviours, attached by data attributes so that pages need no inline script.

async function copy(button) {
  const text = button.closest(".copy").querySelector("code");
  const label = button.firstChild;
  try {
    await navigator.clipboard.writeText(text.textContent);
    label.textContent = "Copied";
  } catch {
    // Browsers withhold the clipboard from pages on plain HTTP.
    getSelection().selectAllChildren(text);
    label.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (label.textContent = "Copy"), 2500);
}

function showMenu(open) {
  document.body.classList.toggle("menu-open", open);
  document.querySelector("[data-menu]").setAttribute("aria-expanded", open);
  if (open) document.querySelector("#nav-sidebar a").focus();
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
  showMenu(Boolean(target.closest("[data-menu]")));
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && showMenu(false));

// <button data-confirm="Question?"> asks before its form is sent.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The second half of a double click would meet the first one's work as a conflict, or do it again.
let lastSent = {};
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || !event.submitter) return;
  if (lastSent.by === event.submitter && event.timeStamp - lastSent.at < 700) event.preventDefault();
  else lastSent = { by: event.submitter, at: event.timeStamp };
});

// On a phone the tabs scroll sideways, and the current one may be out of sight. The font sets their widths.
const tab = document.querySelector(".tabs [aria-current]");
function showTab() {
  tab?.parentElement.scrollTo(tab.offsetLeft + (tab.offsetWidth - tab.parentElement.offsetWidth) / 2, 0);
}
showTab();
document.fonts.ready.then(showTab);
addEventListener("resize", showTab);
