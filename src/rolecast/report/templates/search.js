const normalizeText = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const searchInput = document.getElementById("search");
const entries = [...document.querySelectorAll(".entry")].map((entry) => [entry, normalizeText(entry.dataset.words)]);
searchInput.hidden = false;
searchInput.addEventListener("input", () => {
  const query = normalizeText(searchInput.value.trim());
  let matchCount = 0;
  for (const [entry, words] of entries) {
    entry.hidden = !words.includes(query);
    matchCount += !entry.hidden;
  }
  document.getElementById("not-found").hidden = matchCount > 0;
});
