import { DOMParser, type Element, onWarningStopParsing, XMLSerializer } from "@xmldom/xmldom";
import type { Format } from "./format.ts";

const sections = ["build", "reporting", "modules", "profiles"];
/** Properties can set any option of a plugin. Those that hold a version belong to the dependencies. */
const isSetting = (property: Element) =>
  !/version$/i.test(property.tagName) && !/^\d+\.\d[\w.-]*$/.test(textOf(property));
const dependencyTags = ["version", "dependencies", "dependencyManagement", "repositories", "pluginRepositories"];

const childrenOf = (element: Element | undefined) => [...(element?.children ?? [])];
const child = (element: Element | undefined, tag: string) => childrenOf(element).find(({ tagName }) => tagName === tag);
const textOf = (element: Element | undefined) => element?.textContent?.trim() ?? "";
const keyOf = (element: Element) =>
  `${element.tagName} ${textOf(child(element, "artifactId") ?? child(element, "id"))}`;
const isDependency = (element: Element) =>
  dependencyTags.includes(element.tagName) &&
  ["plugin", "extension", "profile"].includes(element.parentNode?.nodeName ?? "");

function parse(text: string) {
  const parser = new DOMParser({ onError: onWarningStopParsing });
  const document = parser.parseFromString(text.replace(/^\uFEFF/, "") || "<project/>", "text/xml");
  const project = document.documentElement as Element;
  const properties = childrenOf(project).filter(({ tagName }) => tagName === "properties");
  return {
    document,
    project,
    parts: childrenOf(project).filter(({ tagName }) => sections.includes(tagName)),
    settings: properties.flatMap(childrenOf).filter(isSetting),
  };
}

function outline(element: Element, indentation = ""): string {
  const attributes = [...element.attributes].map(({ name, value }) => ` ${name}=${JSON.stringify(value)}`).join("");
  const opening = `${indentation}<${element.tagName}${attributes}>`;
  if (childrenOf(element).length === 0) return `${opening}${textOf(element)}\n`;
  const inner = childrenOf(element).filter((each) => !isDependency(each));
  return `${opening}\n${inner.map((each) => outline(each, `${indentation}  `)).join("")}`;
}

/** Gives an old section today's versions and dependencies, for each plugin and profile that both have. */
function modernise(old: Element, today: Element | undefined): void {
  if (!today) return;
  for (const element of childrenOf(old)) {
    if (isDependency(element)) old.removeChild(element);
    else
      modernise(
        element,
        childrenOf(today).find((other) => keyOf(other) === keyOf(element)),
      );
  }
  for (const element of childrenOf(today).filter(isDependency)) old.appendChild(element);
}

export const pom: Format = {
  parts(text) {
    const { parts, settings } = parse(text);
    return [...settings, ...parts].map((element) => outline(element)).join("");
  },
  restore(old, today) {
    const [original, { document, project, parts, settings }] = [parse(old), parse(today)];
    for (const element of [...parts, ...settings]) element.parentNode?.removeChild(element);
    for (const section of original.parts) {
      const restored = project.appendChild(document.importNode(section, true)) as Element;
      modernise(
        restored,
        parts.find(({ tagName }) => tagName === section.tagName),
      );
    }
    for (const setting of original.settings) {
      const properties =
        child(project, "properties") ??
        project.appendChild(document.createElementNS(project.namespaceURI, "properties"));
      properties.appendChild(document.importNode(setting, true));
    }
    return new XMLSerializer().serializeToString(document);
  },
};
