// Calls to the service. Paths are relative to its root, so a proxy may add a prefix.
import { t, term } from "./i18n.js";

const ROOT = new URL("../../", import.meta.url);

export const SESSION = "console/api/session";

/** Who is signed in: {name, role, rights, csrf, office_name, tiles}. */
export const session = {};

export const mayChange = () => session.rights.includes("review");

/** Fires "ended" when the service no longer knows the session. */
export const sessionEvents = new EventTarget();

export class Refusal extends Error {
  constructor(status, code, detail, claims) {
    super(term("error", code, null) ?? term("error", status, null) ?? `${t("failed")} ${detail}`);
    Object.assign(this, { status, code, claims });
  }
}

const given = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value != null && value !== ""));

export function url(path, query = {}) {
  const address = new URL(path, ROOT);
  address.search = new URLSearchParams(given(query));
  return address.href;
}

export async function call(method, path, { query, body, headers, seconds = 30 } = {}) {
  let reply, text;
  try {
    reply = await fetch(url(path, query), {
      method,
      headers: given({
        "Content-Type": body && "application/json",
        "X-CSRF-Token": method === "GET" ? null : session.csrf,
        ...headers,
      }),
      body: body && JSON.stringify(given(body)),
      signal: AbortSignal.timeout(seconds * 1000),
    });
    text = await reply.text();
  } catch {
    throw new Refusal(0, "offline");
  }
  if (reply.status === 401 && path !== SESSION) sessionEvents.dispatchEvent(new Event("ended"));
  let data;
  try {
    data = text ? JSON.parse(text) : {};
  } catch {
    // A proxy's own page: the service did not answer.
    throw new Refusal(reply.status, "offline");
  }
  if (!reply.ok) throw new Refusal(reply.status, data.error?.code, data.error?.message ?? "", data.error?.claims);
  return data;
}

export const get = (path, query) => call("GET", path, { query, seconds: 8 });
export const post = (path, body = {}, headers = {}) => call("POST", path, { body, headers });
export const casePath = (id, verb) => `v1/cases/${encodeURIComponent(id)}${verb ? `/${verb}` : ""}`;
