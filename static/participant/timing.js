// Shows a stimulus for its time, and keeps a screen's least time and its deadline. The server has the last word.
"use strict";

(async () => {
  const clock = document.querySelector("#clock");
  if (!clock) return; // A researcher's replay or preview, where everything stays in view.
  const form = clock.closest("form");
  const field = (name) => document.querySelector(`[name=${name}]`);
  const [stimulusMs, spentMs, leastMs, deadlineMs] = ["stimulus", "spent", "least", "deadline"].map(
    (name) => 1000 * clock.dataset[name],
  );
  const next = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));
  const frame = () => new Promise(requestAnimationFrame);

  async function loaded(medium) {
    if (medium.matches("img")) {
      medium.loading = "eager";
      if (!medium.naturalWidth || !medium.complete) await next(medium, "load");
      await medium.decode().catch(() => {});
    } else if (medium.readyState < medium.HAVE_ENOUGH_DATA) {
      medium.preload = "auto";
      await next(medium, "canplaythrough");
    }
  }

  // media.js offers another try, lets the person go on without a file, and counts those that they didn't get.
  const skipped = new Set();
  const settled = (medium) => Promise.race([loaded(medium), next(medium, "skipped").then(() => skipped.add(medium))]);
  const unshown = (medium) => medium.dispatchEvent(new Event("unshown"));

  // By frames, which end nearer the time than a timer does. The timer is for a hidden tab, which gets no frames.
  async function present(stimulus) {
    // Drawn unseen first. Otherwise a slow device would spend some of the stimulus's time on drawing it.
    stimulus.style.opacity = 0;
    stimulus.hidden = false;
    for (let count = 0; count < 4; count++) await frame();
    const from = await frame();
    stimulus.style.opacity = 1;
    for (const medium of stimulus.querySelectorAll("img, audio, video")) {
      if (skipped.has(medium)) unshown(medium);
      // A browser may refuse to play by itself. Removing the stimulus interrupts it too, which is no failure.
      else medium.play?.().catch((error) => error.name !== "AbortError" && unshown(medium));
    }
    const overdue = new Promise((resolve) => setTimeout(() => resolve(performance.now()), stimulusMs + 25));
    let now = from;
    while (now - from < stimulusMs - 8) now = await Promise.race([frame(), overdue]);
    stimulus.remove();
    field("_stimulus_ms").value = Math.round(now - from);
  }

  // Only the first showing waits for media. After a reload the clock is already running.
  const stimulus = document.querySelector("#stimulus");
  if (!spentMs) await Promise.all([...form.querySelectorAll("img, audio, video")].map(settled));
  if (stimulus) await present(stimulus);
  form.classList.remove("waiting");
  if (stimulus) form.querySelector("[autofocus]")?.focus();

  const began = performance.now() - spentMs;
  const spent = () => performance.now() - began;
  const button = form.querySelector("button[type=submit]");
  // Ahead of the page's own handler, which would take a refused press for a sent form.
  addEventListener(
    "submit",
    (event) => {
      field("_ms").value = Math.round(spent());
      if (spent() >= leastMs) return;
      event.preventDefault();
      event.stopPropagation();
    },
    true,
  );
  function showTime() {
    button.ariaDisabled = spent() < leastMs;
    for (const [id, limit] of [["#least", leastMs], ["#deadline", deadlineMs]]) {
      const line = document.querySelector(id);
      line?.classList.toggle("past", spent() >= limit);
      line?.querySelector("span").replaceChildren(Math.max(0, Math.ceil((limit - spent()) / 1000)));
    }
  }
  showTime();
  setInterval(showTime, 200);
  setTimeout(showTime, leastMs - spent() + 1);
  if (!deadlineMs) return;
  let isSent = false;
  form.addEventListener("submit", () => (isSent = true));
  setTimeout(() => {
    if (isSent) return;
    field("_timed_out").value = "yes";
    form.requestSubmit();
    form.inert = true;
  }, deadlineMs - spent() + 1);
})();
