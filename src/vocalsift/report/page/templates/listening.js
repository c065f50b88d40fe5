"use strict";
// Names come from users, so they reach the page only as textContent. Links are percent-encoded already.
const { playlists, clips } = JSON.parse(document.getElementById("audible").textContent);
const audio = document.querySelector("audio");
const dialog = document.querySelector("dialog");
let playing = null;
let endTimer;

function stop() {
  clearTimeout(endTimer);
  audio.pause();
  if (playing) label(playing, "Play");
  playing = null;
}

function label({ clip, item }, action) {
  const button = item.querySelector("button");
  button.textContent = action;
  button.setAttribute("aria-label", `${action} ${clip.name}`);
}

function play(entry) {
  stop();
  playing = entry;
  label(entry, "Stop");
  entry.item.querySelector(".failure").textContent = "";
  audio.src = `${entry.clip.link}#t=${entry.clip.start.toFixed(3)}`;
  audio.play().catch((error) => {
    if (error.name !== "AbortError" && playing === entry) fail();
  });
}

// A browser does not tell a missing file from one that it cannot decode.
function fail() {
  if (!playing) return;
  const { clip, item } = playing;
  item.querySelector(".failure").textContent = clip.rare_format
    ? `This browser cannot play ${clip.rare_format} files, or the file has moved. Open it in another program.`
    : "This recording cannot be reached or played. It may have moved, or be in a format that this browser lacks.";
  stop();
}

// timeupdate alone comes up to a quarter of a second late, which would play the start of the next utterance.
function stopAtTheEnd() {
  clearTimeout(endTimer);
  if (!playing || playing.clip.end === null || audio.paused) return;
  const left = playing.clip.end - audio.currentTime;
  if (left <= 0.005) stop();
  else endTimer = setTimeout(stopAtTheEnd, 1000 * left);
}

// Join the points of a contour, and lift the pen where one is missing.
function line(values) {
  const step = 100 / Math.max(values.length - 1, 1);
  const strokes = values.map((value, place) => {
    if (value === null) return "";
    const point = `${(place * step).toFixed(1)} ${100 - value}`;
    return (values[place - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  return strokes.join("");
}

function itemFor(clip, remark) {
  const item = document.getElementById("clip").content.firstElementChild.cloneNode(true);
  const entry = { clip, item };
  const facts = [remark, clip.speaker && `speaker ${clip.speaker}`, clip.median_f0 && `median pitch ${clip.median_f0} Hz`];
  Object.assign(item.querySelector("a"), { textContent: clip.name, href: clip.link });
  item.querySelector(".remark").textContent = facts.filter(Boolean).join("; ");
  item.querySelector(".energy").setAttribute("d", `${line(clip.energy)}V100H0Z`);
  item.querySelector(".f0").setAttribute("d", line(clip.f0));
  item.querySelector("button").addEventListener("click", () => (playing === entry ? stop() : play(entry)));
  label(entry, "Play");
  return item;
}

function fill(list, { rows, remarks }) {
  list.replaceChildren(...rows.map((row, place) => itemFor(clips[row], remarks[place])));
}

function openCell(playlist) {
  stop();
  document.getElementById("cell-heading").textContent = playlist.heading;
  document.getElementById("cell-note").textContent = `${playlist.note} The grey shape is energy, and the line is pitch.`;
  fill(dialog.querySelector("ol"), playlist);
  dialog.showModal();
  dialog.scrollTop = 0;
}

audio.addEventListener("playing", stopAtTheEnd);
audio.addEventListener("timeupdate", stopAtTheEnd);
audio.addEventListener("ended", stop);
audio.addEventListener("error", fail);
dialog.addEventListener("close", stop);
document.getElementById("close").addEventListener("click", () => dialog.close());
for (const button of document.querySelectorAll("[data-cell]")) {
  button.addEventListener("click", () => openCell(playlists[button.dataset.cell]));
}
fill(document.getElementById("suspects"), playlists.suspects);
