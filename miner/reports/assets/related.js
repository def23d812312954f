// The chosen tag, and the tags that are related to it.

const RELATIONS = {
  together: ["Together", "often used with it"],
  broader: ["Broader", "it nearly implies these"],
  narrower: ["Narrower", "these nearly imply it"],
  alike: ["Alike", "used in like company"],
};

function drawRelated() {
  const { tag } = filter;
  byId("tag-card").hidden = !tag;
  if (!tag) return;
  byId("tag-name").replaceChildren(isolated(tag.name));
  byId("tag-share").textContent = shareOf(tag);
  const related = content.related?.[tags.indexOf(tag)] ?? {};
  byId("related").replaceChildren(...Object.entries(RELATIONS).filter(([kind]) => related[kind]).map(
    ([kind, [label, meaning]]) => element(
      "div",
      {},
      element("dt", {}, `${label} `, remark(meaning)),
      element("dd", {}, tagList(...related[kind].map((place) => tagButton(tags[place])))),
    ),
  ));
  byId("related-note").textContent = content.related ? "" : "Mine with --related 5 to see its related tags here.";
}

const shareOf = (tag) => (
  tag.count ? `${counted(tag.count, "project")} · ${percent(tag.count / run.numProjects)} of all` : "Not a frequent tag"
);
