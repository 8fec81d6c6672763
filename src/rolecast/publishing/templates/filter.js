const foldText = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const filterInput = document.getElementById("filter");
const rows = [...document.querySelectorAll("#lemmas tbody tr")];
const searchTexts = rows.map((row) => foldText(`${row.cells[0].textContent}\n${row.cells[2].textContent}`));
filterInput.hidden = false;
filterInput.addEventListener("input", () => {
  const query = foldText(filterInput.value.trim());
  rows.forEach((row, index) => (row.hidden = !searchTexts[index].includes(query)));
  document.getElementById("not-found").hidden = rows.some((row) => !row.hidden);
});
