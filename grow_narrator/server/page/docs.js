// The OpenAPI document as a page.
import { byId, element } from "./dom.js";

const api = await (await fetch("/openapi.json")).json();

function typeOf(schema = {}) {
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  return schema.type === "array" ? `${typeOf(schema.items)}[]` : (schema.format ?? schema.type ?? "any");
}

const field = (name, schema, note) => element("li", {}, element("code", {}, `${name}: ${typeOf(schema)}`), note && ` ${note}`);
const contents = (label, holder) => Object.values(holder?.content ?? {}).map(({ schema }) => field(label, schema));
const entry = (title, text, fields) =>
  element("details", { className: "card" }, element("summary", {}, title), element("p", {}, text), element("ul", {}, fields));

const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, route]) =>
    entry(`${method.toUpperCase()} ${path}`, route.description ?? route.summary, [
      ...(route.parameters ?? []).map((one) => field(`${one.name} (${one.in})`, one.schema, one.description)),
      ...contents("body", route.requestBody),
      ...Object.entries(route.responses).flatMap(([status, reply]) => contents(status, reply)),
    ]),
  ),
);
const types = Object.entries(api.components.schemas).map(([name, schema]) =>
  entry(name, schema.description, Object.entries(schema.properties ?? {}).map(([key, one]) => field(key, one, one.description))),
);
byId("api").append(element("p", {}, api.info.description), element("h2", {}, "Routes"), ...routes, element("h2", {}, "Types"), ...types);
