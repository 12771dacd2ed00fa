// Steps through a timeline. Every frame is in the page already: this only picks what shows.
"use strict";

function highlight(timeline, tags, dimOthers) {
  for (const box of timeline.querySelectorAll(".card:not(.away) [data-pod]")) {
    const chosen = tags.includes(box.dataset.pod);
    box.classList.toggle("lit", chosen);
    box.classList.toggle("dim", dimOthers && !chosen);
  }
}

function keepInView(list, item) {
  const lowest = item.offsetTop + item.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), item.offsetTop);
}

// Returns a function that moves by some frames.
function animate(timeline) {
  const stories = [...timeline.querySelectorAll("article")];
  const buttons = [...timeline.querySelectorAll("nav li button")];
  const [back, next, nextRejection] = timeline.querySelectorAll(".controls button");
  const rejections = [...stories.keys()].filter((i) => ["rejected", "uncertain"].includes(stories[i].dataset.outcome));
  let current = stories.findIndex((story) => !story.hidden);

  const highlightCurrent = () => highlight(timeline, stories[current].dataset.highlight.split(" "), false);

  function show(frame) {
    stories[current].hidden = true;
    buttons[current].removeAttribute("aria-current");
    current = Math.min(Math.max(frame, 0), stories.length - 1);
    stories[current].hidden = false;
    buttons[current].setAttribute("aria-current", "step");
    for (const card of timeline.querySelectorAll(".card")) {
      card.classList.toggle("away", current < Number(card.dataset.first) || current > Number(card.dataset.last));
    }
    back.disabled = current === 0;
    next.disabled = current === stories.length - 1;
    nextRejection.disabled = !rejections.some((i) => i !== current);
    keepInView(timeline.querySelector("ol"), buttons[current]);
    highlightCurrent();
  }

  buttons.forEach((button, frame) => button.addEventListener("click", () => show(frame)));
  back.addEventListener("click", () => show(current - 1));
  next.addEventListener("click", () => show(current + 1));
  nextRejection.addEventListener("click", () => show(rejections.find((i) => i > current) ?? rejections[0]));
  timeline.addEventListener("mouseover", (event) => {
    const pod = event.target.closest("[data-pod]");
    if (pod) {
      highlight(timeline, [pod.dataset.pod], true);
    } else {
      highlightCurrent();
    }
  });
  timeline.addEventListener("mouseleave", highlightCurrent);
  show(current);
  return (by) => show(current + by);
}

const movers = [...document.querySelectorAll(".timeline")].map(animate);
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.metaKey) {
    movers.forEach((move) => move(by));
  }
});
