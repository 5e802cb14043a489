// Optional: every page works without this script.
"use strict";

// Not through the form's own properties, which a question of the same name would hide.
const hidden = (name) => document.querySelector(`[name=${name}]`);
// The stylesheet's cover, for as long as it lasts.
const cover = () => document.getAnimations().find((each) => each.animationName === "cover");

// For the scripts of sliders and totals. Keyboards for Arabic, Persian, Chinese and Japanese have digits of their own.
const plainNumber = (text) =>
  text.normalize("NFKC").replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16).replace(/[,،٫。]/, ".").replace("٪", "%");
const localNumber = (number) => String(number).replace(".", document.documentElement.dataset.decimal ?? ".");

function timeAndGuard(form) {
  const shownAt = performance.now();
  const time = hidden("_rt");
  // After an input error, the time already spent on the screen is carried over.
  const earlier = Number(time?.value) || 0;
  let sentAt = -Infinity;
  let answered = false;
  form.addEventListener("input", () => (answered = true));
  form.addEventListener("submit", (event) => {
    // A pause rather than a disabled button, so that a failed request can be sent again.
    if (performance.now() - sentAt < 1500) return event.preventDefault();
    sentAt = performance.now();
    if (time) time.value = Math.round(earlier + sentAt - shownAt);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const inField = event.target.matches("input, textarea, select, [autofocus]");
    // A key that is held, or pressed twice, must not run through the screens that follow.
    if (!answered && (event.repeat || (inField && cover()))) event.preventDefault();
    else if (answered && event.target === document.body) form.querySelector("button").click();
  });
}

// Counts and durations only, as the consent page says. That page has no fields for them.
function countActivity(form) {
  const [pastes, leaves, away] = ["_pastes", "_leaves", "_away"].map(hidden);
  if (!pastes) return;
  const add = (field, amount) => (field.value = (Number(field.value) || 0) + amount);
  for (const field of [pastes, leaves, away]) add(field, 0);
  form.addEventListener("input", (event) => /^insertFrom(Paste|Drop)/.test(event.inputType) && add(pastes, 1));

  let leftAt = document.hidden ? performance.now() : null;
  const leave = () => (leftAt ??= performance.now());
  const comeBack = () => {
    const gone = Math.round(performance.now() - (leftAt ?? Infinity));
    leftAt = null;
    // Anything shorter is a slip, or a notification taking the focus.
    if (gone < 1000) return;
    add(leaves, 1);
    add(away, gone);
  };
  addEventListener("blur", leave);
  addEventListener("focus", comeBack);
  document.addEventListener("visibilitychange", () => (document.hidden ? leave() : comeBack()));
}

// A click leaves the focus on an option or slider, where keys meant to scroll would change the answer.
let pointing = false;
addEventListener("pointerdown", () => {
  pointing = true;
  const lasting = cover();
  if (lasting?.currentTime > 200) lasting.currentTime = 200; // Outlast a whole burst of taps.
});
addEventListener("keydown", (event) => {
  if (event.key === "Tab") pointing = false;
  const page = innerHeight * (event.shiftKey ? -0.85 : 0.85);
  const keys = { ArrowDown: 40, ArrowUp: -40, " ": page, PageDown: page, PageUp: -page, End: 1e6, Home: -1e6 };
  if (!pointing || !keys[event.key] || !event.target.matches("select, input:not([type=text])")) return;
  event.preventDefault();
  scrollBy(0, keys[event.key]);
});

// A page that Back brings up is out of date. Before consent, only its visit can lead the server to the person's run.
function refresh() {
  const address = new URL(location);
  if (!history.state?.visit) return location.reload();
  address.searchParams.set("_visit", history.state.visit);
  history.replaceState(null, "");
  location.replace(address);
}
addEventListener("pageshow", (event) => event.persisted && refresh());
if (history.state?.visit && performance.getEntriesByType("navigation")[0]?.type === "back_forward") refresh();
else if (hidden("_visit")) history.replaceState({ visit: hidden("_visit").value }, "");
// This page answered a POST, which Back would otherwise offer to send again.
document.querySelector("#resend")?.addEventListener("submit", () => history.replaceState(null, "", location.href));

// A researcher's replay of a screen is disabled, and sends nothing.
for (const form of document.querySelectorAll("form:not(:disabled *)")) {
  timeAndGuard(form);
  countActivity(form);
}
