// Filters the fleet's tiles, and opens a node's picture. Each picture is in its tile, compressed.
"use strict";

const dialog = document.querySelector("dialog");
const tiles = [...document.querySelectorAll(".tile")];

async function unpack(encoded) {
  const bytes = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

async function openNode(tile) {
  dialog.querySelector("div").innerHTML = tile.dataset.picture ? await unpack(tile.dataset.picture) : "";
  dialog.querySelector("h2").textContent = tile.querySelector("b").textContent;
  dialog.querySelector("p").textContent = tile.title;
  dialog.showModal();
}

function filter(words) {
  for (const tile of tiles) {
    tile.hidden = !`${tile.textContent} ${tile.querySelector("b").className}`.includes(words);
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".tile:not([hidden])");
  }
  const shown = tiles.filter((tile) => !tile.hidden).length;
  document.querySelector(".filter output").textContent = words ? `${shown} of ${tiles.length}` : "";
}

tiles.forEach((tile) => tile.addEventListener("click", () => openNode(tile)));
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
document.querySelector(".filter input").addEventListener("input", (event) => filter(event.target.value.trim()));
