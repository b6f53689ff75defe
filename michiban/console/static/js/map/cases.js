// Cases on the map: the queue's markers, and one case with its consequences.
import { h } from "../dom.js";
import { title } from "../format.js";
import { term } from "../i18n.js";
import { SIGNS, caseLink } from "../rows.js";
import { L } from "./map.js";
import { LINES, pin } from "./styles.js";

export function drawMarkers(layer, cases) {
  layer.clearLayers();
  cases.forEach((item, index) => {
    if (!item.point) return;
    const sign = h(`span.pin.${item.kind}`, { "data-case": item.id }, `${SIGNS[item.kind]} ${item.number}`);
    // The most pressing lies on top.
    pin([item.point[1], item.point[0]], sign, { zIndexOffset: (cases.length - index) * 1000, riseOnHover: true })
      .bindTooltip(h("span", h("strong", title(item)), h("br"), item.text), { direction: "top", offset: [0, -12] })
      .on("click", () => (location.hash = caseLink(item)))
      .addTo(layer);
  });
}

export function drawCase(layer, { features }) {
  layer.clearLayers();
  for (const role of [...Object.keys(LINES), "shelter"]) {
    for (const feature of features.filter((each) => each.geometry && each.properties.role === role)) {
      const { name } = feature.properties;
      const sign = () => (role === "shelter" ? h("span.shelter.chosen", "⌂") : h(`span.spot.${role}`));
      L.geoJSON(feature, { style: LINES[role], pointToLayer: (_, at) => pin(at, sign()) })
        .bindTooltip(h("span", term("role", role), name && `: ${name}`), { sticky: true })
        .addTo(layer);
    }
  }
}
