// Offers another try when a picture, sound or video fails to load, and counts the failures for the data.
"use strict";

(() => {
  const PATIENCE_MS = 15000;
  const notice = document.querySelector(".media-failure");
  const form = document.querySelector("main form:not(:disabled *)");
  const [failures, missing] = ["failures", "missing"].map((name) => document.querySelector(`[name=_media_${name}]`));
  const [retry, skip] = notice.querySelectorAll("button");
  const failed = new Set();
  const all = () => [...document.querySelectorAll(".medium")];
  const isWaiting = () => form?.classList.contains("waiting");
  const hasLoaded = (medium) =>
    medium.matches("img") ? medium.complete && medium.naturalWidth > 0 : medium.readyState > 0 && !medium.error;
  const add = (field, count) => field && (field.value = (Number(field.value) || 0) + count);
  let lost = 0; // Files that a stimulus was shown without.
  // A page that comes back with an input error no longer has its stimulus, and brings the count along.
  const earlier = (document.querySelector("[name=_stimulus_ms]") && Number(missing?.value)) || 0;
  let tries = 0;

  function refresh() {
    notice.hidden = ![...failed].some((medium) => medium.isConnected);
    // A timed screen would otherwise wait for ever.
    skip.hidden = !(tries && isWaiting());
  }
  function fail(medium) {
    if (!failed.has(medium)) add(failures, 1);
    failed.add(medium);
    refresh();
  }
  // A connection that has stalled gives no error.
  function giveUpOnSlowOnes() {
    const isUnready = (medium) => !hasLoaded(medium) || (isWaiting() && medium.readyState < medium.HAVE_ENOUGH_DATA);
    all().filter(isUnready).forEach(fail);
  }
  let patience = setTimeout(giveUpOnSlowOnes, PATIENCE_MS);

  // These events don't bubble, and a follow-up question can bring further media.
  const on = (name, act) =>
    document.addEventListener(name, ({ target }) => target.matches?.(".medium") && act(target), true);
  on("error", fail);
  for (const name of ["load", "canplaythrough"]) on(name, (medium) => failed.delete(medium) && refresh());
  on("unshown", (medium) => {
    if (!failed.delete(medium)) add(failures, 1);
    lost += 1;
    refresh();
  });

  retry.addEventListener("click", () => {
    tries += 1;
    for (const medium of failed) medium.src = `${medium.src.split("?")[0]}?try=${tries}`;
    failed.clear();
    refresh();
    clearTimeout(patience);
    patience = setTimeout(giveUpOnSlowOnes, PATIENCE_MS);
  });
  skip.addEventListener("click", () => {
    for (const medium of all()) medium.dispatchEvent(new Event("skipped"));
    skip.hidden = notice.hidden = true;
  });
  form?.addEventListener("submit", () => {
    if (missing) missing.value = Math.max(earlier, lost + all().filter((medium) => !hasLoaded(medium)).length);
  });

  form?.append(notice);
  add(failures, 0);
  all().filter((medium) => medium.error || (medium.complete && !medium.naturalWidth)).forEach(fail);
})();
