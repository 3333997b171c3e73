// @ts-check
// Every field of each device, folded until it is opened or a search finds it.

/** @param {Component[]} components The devices, and last the host. @returns {void} */
function drawFields(components) {
  const search = Object.assign(make("input"), {
    type: "search",
    placeholder: "Search by name or value",
    ariaLabel: "Search the fields",
    spellcheck: false,
    value: "",
  });
  const [count, list] = [Object.assign(make("p.soft"), { role: "status" }), make("div")];
  const draw = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (/** @type {[string, string]} */ field) =>
      words.every((word) => field.join(" ").toLowerCase().includes(word));
    const found = components.map((component) => Object.entries(component).filter(matches));
    const title = (/** @type {number} */ index) =>
      index === components.length - 1 ? "The host" : deviceTitle(components[index]);
    fill(
      list,
      found.map((fields, index) => fields.length > 0 && folded(title(index), fields, words.length > 0)),
    );
    fill(count, words.length > 0 && `${counted(found.flat().length, "field")} found`);
  };
  search.oninput = draw;
  fill(element("#fields"), make("h2", "Every field"), search, count, list);
  draw();
}

/** `AMD Instinct MI300X, gfx942, 0c:00.0`. @param {Component} device @returns {string} */
function deviceTitle(device) {
  return [device.model ?? device.name ?? device.kind ?? "A device", device.isa, device.pci_address]
    .filter(Boolean)
    .join(", ");
}

/** @param {string} title @param {[string, string][]} fields @param {boolean} isOpen @returns {HTMLElement} */
function folded(title, fields, isOpen) {
  const summary = make("summary", title, " ", make("span.soft", counted(fields.length, "field")));
  return Object.assign(make("details", summary, definitions(fields)), { open: isOpen });
}
