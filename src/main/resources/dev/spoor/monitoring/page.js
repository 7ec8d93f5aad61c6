// Polls observe/status and draws it. The response is only ever inserted as text, never as HTML.
"use strict";

const POLL_INTERVAL_MS = 1500;
const HISTORY_DURATION_MS = 5 * 60 * 1000;
const MAX_EXPANDED_JOBS = 4;
const MAX_TABLE_ROWS = 100;
const MAX_PROBLEMS = { collapsed: 2, expanded: 20 };
const SEVERITIES = ["error", "warning", "info"];
const STORAGE_KEY = `spoor:${location.pathname}`;

const filterInput = document.getElementById("filter");
const sections = new Map();
const renderedData = new WeakMap();
// Each job's chart points, and whether the user has expanded it. They survive a reload.
const views = loadViews();
let latestJobs = [];

function loadViews() {
  try {
    return new Map(JSON.parse(sessionStorage.getItem(STORAGE_KEY)));
  } catch {
    return new Map();
  }
}

function saveViews() {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...views]));
  } catch {
    // Storage is disabled or full, so a reload starts new charts.
  }
}

const formatNumber = (value) => Math.round(value).toLocaleString("en");
const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const sumField = (items, field) => items.reduce((sum, item) => sum + item[field], 0);

// A name could hide or reorder the text around it with control and bidirectional characters.
const escapeInvisible = (text) => text.replace(/(?!\n)[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);

function formatDuration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([limit]) => seconds >= 2 * limit) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}

function formatBytes(bytes) {
  const exponent = Math.min(4, Math.max(1, Math.floor(Math.log2(bytes) / 10)));
  return `${(bytes / 1024 ** exponent).toFixed(1)} ${"kMGT"[exponent - 1]}B`;
}

function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.map((child) => (typeof child === "string" ? escapeInvisible(child) : child)));
  return element;
}

// Replaces the children only if `items` have changed, so that a selection in them survives a poll.
function renderItems(parent, items, createChild) {
  const data = JSON.stringify(items);
  if (renderedData.get(parent) !== data) {
    renderedData.set(parent, data);
    parent.replaceChildren(...items.map(createChild));
  }
}

function setText(parent, selector, text) {
  renderItems(parent.querySelector(selector), text ? [text] : [], escapeInvisible);
}

function recordPoints(jobs) {
  const timeMs = Date.now();
  for (const job of jobs) {
    const view = views.get(job.job) ?? { points: [] };
    const last = view.points.at(-1);
    const rate = last ? (1000 * Math.max(0, job.rows - last.rows)) / Math.max(1, timeMs - last.timeMs) : 0;
    if (view.points.length === 1) last.rate = rate;
    view.points = view.points.filter((point) => point.timeMs > timeMs - HISTORY_DURATION_MS && point.timeMs < timeMs);
    view.points.push({ timeMs, rate, rows: job.rows, lag: job.lagSeconds });
    views.set(job.job, view);
  }
  saveViews();
}

function drawChart(figure, points, field, format) {
  const peak = Math.max(...points.map((point) => point[field]));
  const spanMs = Math.max(points.at(-1).timeMs - points[0].timeMs, 1);
  const getX = (point) => (100 * (point.timeMs - points[0].timeMs)) / spanMs;
  const line = points.map((point) => `${getX(point)},${100 - (95 * point[field]) / Math.max(peak, 1)}`).join(" ");
  figure.querySelector("polyline").setAttribute("points", line);
  figure.querySelector("polygon").setAttribute("points", `0,100 ${line} ${getX(points.at(-1))},100`);
  setText(figure, "b", format(points.at(-1)[field]));
  setText(figure, ".span", `last ${formatDuration(spanMs / 1000)}`);
  setText(figure, ".peak", `peak ${format(peak)}`);
}

// Returns one figure for each metric that the sources of `jobs` report.
function listGaugeFigures(jobs) {
  const gauges = jobs.flatMap((job) => job.gauges);
  return [...new Set(gauges.map((gauge) => gauge.metric))].map((metric) => {
    const group = gauges.filter((gauge) => gauge.metric === metric);
    const text = metric.endsWith("_seconds")
      ? formatDuration(Math.max(...group.map((gauge) => gauge.value)))
      : (metric.endsWith("_bytes") ? formatBytes : formatNumber)(sumField(group, "value"));
    return { title: group[0].title, text, severity: group.some((gauge) => gauge.warning) && "warning" };
  });
}

function createFigure({ title, text, severity }) {
  return createElement("div", "", createElement("dt", "", title), createElement("dd", severity, text));
}

function drawSummary(jobs) {
  const tables = jobs.flatMap((job) => job.tables);
  // Until the databases have answered there are no tables, and so no counts.
  const createCount = (title, count, severity) => ({ title, text: tables.length ? formatNumber(count) : "?", severity: count > 0 && severity });
  const figures = [
    createCount("Pending changes", sumField(tables, "pending")),
    createCount("Parked rows", sumField(tables, "parked"), "warning"),
    createCount("Failed tables", tables.filter((table) => table.error).length, "error"),
    createCount("Audit: differing rows", sumField(tables, "differingRows"), "error"),
    createCount("Waiting notifications", sumField(jobs, "pendingNotifications"), jobs.some((job) => job.notificationError) && "warning"),
    ...listGaugeFigures(jobs),
  ];
  renderItems(document.getElementById("totals"), figures, createFigure);
  const counts = [
    [jobs.filter((job) => job.state === "stuck").length, "stuck"],
    [jobs.filter((job) => job.state !== "stuck" && needsAttention(job)).length, "with problems"],
    [jobs.filter((job) => job.state === "paused").length, "paused"],
  ].filter(([count]) => count > 0);
  setText(document, "#summary", [formatCount(jobs.length, "job"), ...counts.map((count) => count.join(" "))].join(", "));
}

// The server lists the most severe problem first.
const getSeverityRank = (job) => (job.problems.length ? SEVERITIES.indexOf(job.problems[0].severity) : SEVERITIES.length);
const needsAttention = (job) => job.problems.some((problem) => problem.severity !== "info");

function createProblemItem(problem) {
  const cause = createElement("p", "", problem.cause);
  if (problem.table) cause.prepend(createElement("b", "", problem.table), " ");
  const actions = problem.actions.map((action) => createElement("span", "action", `${action.purpose}: `, createElement("code", "", action.command)));
  return createElement("li", problem.severity, cause, ...actions.flatMap((action) => [action, " "]));
}

function createTableRow(table) {
  const state = createElement("td", table.error && "error", table.state);
  if (table.state === "loading") {
    const bar = createElement("progress");
    const hasEstimate = table.estimatedRows > table.loaded;
    if (hasEstimate) bar.value = table.loaded / table.estimatedRows;
    state.append(bar, formatNumber(table.loaded) + (hasEstimate ? ` of about ${formatNumber(table.estimatedRows)}` : " rows"));
  }
  const createCount = (count, severity) => createElement("td", count > 0 && severity, formatNumber(count));
  const lag = createElement("td", "", formatDuration(table.lagSeconds));
  const counts = [createCount(table.rows), createCount(table.pending), lag, createCount(table.parked, "warning"), createCount(table.differingRows, "error")];
  return createElement("tr", "", createElement("td", "", table.table), state, ...counts);
}

function drawDetails(section, job, tables) {
  setText(section, ".source", job.source);
  setText(section, ".target", job.target);
  const { points } = views.get(job.job);
  drawChart(section.querySelector(".rate"), points, "rate", formatNumber);
  drawChart(section.querySelector(".lag"), points, "lag", formatDuration);
  const caughtUp = job.caughtUpMs ? `${formatDuration(Math.max(0, Date.now() - job.caughtUpMs) / 1000)} ago` : job.tables.length ? "never" : "?";
  const figures = [{ title: "Caught up", text: caughtUp }, { title: "Rows sent", text: formatNumber(job.rows) }, ...listGaugeFigures([job])];
  renderItems(section.querySelector(".figures"), figures, createFigure);

  const affected = new Set(job.problems.map((problem) => problem.table));
  const getRank = (table) => [affected.has(table.table), table.state === "loading", table.lagSeconds > 2, true].indexOf(true);
  const shown = [...tables].sort((a, b) => getRank(a) - getRank(b)).slice(0, MAX_TABLE_ROWS);
  renderItems(section.querySelector("tbody"), shown, createTableRow);
  const omittedCount = tables.length - shown.length;
  setText(section, ".omitted-tables", omittedCount ? `And ${formatCount(omittedCount, "more table")}. Use the filter to find one.` : "");
}

function getSection(name) {
  if (!sections.has(name)) {
    const section = document.getElementById("job").content.firstElementChild.cloneNode(true);
    section.querySelector(".title").addEventListener("click", () => {
      views.get(name).expanded = section.querySelector(".details").hidden;
      saveViews();
      drawJobs();
    });
    sections.set(name, section);
  }
  return sections.get(name);
}

// `matchesTable` tests a table's name against the filter.
function drawJob({ job, matchesTable }, isExpandedByDefault) {
  const section = getSection(job.job);
  // A job whose file cannot be read has no addresses, and no details.
  const isExpanded = job.source !== "" && (views.get(job.job).expanded ?? isExpandedByDefault);
  const showsAttention = needsAttention(job) && job.state !== "stuck";
  section.className = needsAttention(job) ? job.problems[0].severity : job.state;
  section.querySelector(".title").setAttribute("aria-expanded", isExpanded);
  section.querySelector(".details").hidden = !isExpanded;
  setText(section, "h2", job.job);
  setText(section, ".state", showsAttention ? `${job.state}, with problems` : job.state);
  setText(section, ".holder", job.holder && `leader: ${job.holder}`);
  const brief = [formatCount(job.tables.length, "table"), `${formatNumber(sumField(job.tables, "pending"))} pending`, `lag ${formatDuration(job.lagSeconds)}`];
  setText(section, ".brief", job.tables.length ? brief.join(" · ") : "");

  const problems = job.problems.filter((problem) => !problem.table || matchesTable(problem.table));
  const shown = problems.slice(0, isExpanded ? MAX_PROBLEMS.expanded : MAX_PROBLEMS.collapsed);
  renderItems(section.querySelector(".problems"), shown, createProblemItem);
  const omittedCount = problems.length - shown.length;
  const hint = isExpanded ? "Use the filter to find a table's." : "Expand the job to see more.";
  setText(section, ".omitted-problems", omittedCount ? `And ${formatCount(omittedCount, "more problem")}. ${hint}` : "");
  if (isExpanded) drawDetails(section, job, job.tables.filter((table) => matchesTable(table.table)));
  return section;
}

function drawJobs() {
  const normalizeName = (text) => text.normalize().toLowerCase();
  const filter = normalizeName(filterInput.value.trim());
  const matchesFilter = (name) => normalizeName(name).includes(filter);
  const matches = latestJobs
    .map((job) => ({ job, matchesTable: matchesFilter(job.job) ? () => true : matchesFilter }))
    .filter(({ job }) => matchesFilter(job.job) || job.tables.some((table) => matchesFilter(table.table)))
    .sort((a, b) => getSeverityRank(a.job) - getSeverityRank(b.job));
  const children = matches.map((match) => drawJob(match, matches.length <= MAX_EXPANDED_JOBS));
  if (filter && !matches.length) children.push(createElement("p", "note", "No job or table matches the filter."));
  // Moving a section would reset its scroll position and the focus.
  const list = document.getElementById("jobs");
  if (children.length !== list.children.length || children.some((child, index) => child !== list.children[index])) {
    list.replaceChildren(...children);
  }
}

async function fetchJobs() {
  // A relative URL would inherit any credentials in the page's address, which fetch refuses.
  const url = new URL("observe/status", location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

async function pollStatus() {
  const startMs = performance.now();
  try {
    if (document.hidden) return;
    latestJobs = await fetchJobs();
    document.body.classList.remove("offline");
    recordPoints(latestJobs);
    drawSummary(latestJobs);
    drawJobs();
  } catch (error) {
    document.body.classList.add("offline");
    setText(document, "#summary", `Spoor does not answer (${error.message}).${latestJobs.length ? " This is its last status." : ""}`);
  } finally {
    setTimeout(pollStatus, Math.max(POLL_INTERVAL_MS, performance.now() - startMs));
  }
}

filterInput.addEventListener("input", drawJobs);
pollStatus();
