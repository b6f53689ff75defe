// The one map, which pages draw on. Leaflet reads a string as markup: give it elements only.
import * as L from "../../vendor/leaflet/leaflet.js";
import { get } from "../api.js";
import { byId, h } from "../dom.js";
import { t } from "../i18n.js";
import { every } from "../poll.js";
import { addBase } from "./base.js";
import { legend } from "./legend.js";

export { L };
export let map;
const panel = h("div.map-panel");
const credit = h("div.map-credit");
const crosshair = h("div.crosshair");
let base, zoom, bounds;
let aimed = false;

function create() {
  map = L.map("map", {
    zoomControl: false, attributionControl: false, minZoom: 5, maxZoom: 18, zoomSnap: 0.25,
    zoomAnimation: false,
  }).setView([36, 138], 5);
  L.control.scale({ imperial: false, position: "bottomright" }).addTo(map);
  byId("map-side").append(panel, credit, crosshair);
  base = addBase(map, credit);
  new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));
  const job = every(3, async () => {
    const area = await get("console/api/map").catch(() => null);
    if (!area) return;
    job.stop();
    base.credit(area.attribution ?? []);
    if (!area.bounds) return;
    const [west, south, east, north] = area.bounds;
    bounds = L.latLngBounds([south, west], [north, east]);
    if (!aimed) map.fitBounds(bounds, { animate: false });
  });
}

export function showMap(shown) {
  byId("map-side").hidden = !shown;
  if (!shown) return;
  if (!map) create();
  map.invalidateSize();
  byId("map").ariaLabel = t("map");
  byId("map").role = "application";
  zoom?.remove();
  zoom = L.control.zoom({ position: "topright", zoomInTitle: t("zoomIn"), zoomOutTitle: t("zoomOut") });
  zoom.addTo(map);
  legend(panel, base);
}

/** A layer that goes when the page does. */
export function pageLayer(signal) {
  const layer = L.featureGroup().addTo(map);
  signal.addEventListener("abort", () => layer.remove());
  return layer;
}

export function aim(at = bounds) {
  if (!at?.isValid()) return;
  aimed = true;
  map.fitBounds(at, { padding: [48, 48], maxZoom: 17, animate: false });
}
