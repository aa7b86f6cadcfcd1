import { $, $$, refresh, toast } from "./page.js";
import { clearSelection, selection } from "./selection.js";

const dialog = $("#ask"), fields = $("form", dialog).elements, warning = $(".warning", dialog);
fields.author.value = localStorage.author ?? fields.author.value;
fields.cancel.onclick = () => dialog.close();

// One at a time, so that a second key cannot act on a page that the first has outdated.
const busy = () => document.body.ariaBusy === "true";

async function send(path, body) {
  document.body.ariaBusy = "true";
  try {
    const response = await fetch(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
    const result = await response.json();
    if (!response.ok) {
      await refresh();
      return { problem: "The workbench could not use that.", ...result };
    }
    dialog.close();
    clearSelection();
    toast(result.summary);
    await refresh(true);
    return result;
  } catch {
    return { problem: "The workbench did not answer, so this may not be saved. See its window, start it again if need be, and check the log." };
  } finally {
    document.body.ariaBusy = "false";
  }
}

export async function post(path, body, button) {
  if (busy()) return;
  button.disabled = true;
  toast("Working. A large run takes a minute.");
  const { problem } = await send(path, body);
  button.disabled = false;
  if (problem) toast(problem, true);
}

// `wanted` is a button's data: the action, its arguments, and what to ask first.
export async function act(wanted) {
  if (busy()) return;
  const decide = (reason, overrule = false) => {
    const value = fields.value.value.trim();
    const filled = {
      $selected: [...selection],
      $value: [value],
      $words: value.split(/[\s+]+/).filter(Boolean),
      $box: $$("#box input").map((input) => input.value),
    };
    return send("/decide", {
      action: wanted.action,
      arguments: JSON.parse(wanted.args).flatMap((each) => (Object.hasOwn(filled, each) ? filled[each] : [each])),
      reason,
      author: fields.author.value,
      overrule,
      seen: +$("#page").dataset.seen,
      version: $("#page").dataset.version,
    });
  };
  if (!wanted.ask) {
    const reason = wanted.action === "undo" ? "" : $("#reason")?.value || $("#reason")?.dataset.otherwise;
    const { problem } = await decide(reason ?? "");
    return problem && toast(problem, true);
  }
  $("h2", dialog).textContent = wanted.ask;
  $("#value span").textContent = wanted.field ?? "";
  $("#value").hidden = !wanted.field;
  fields.value.value = wanted.value ?? "";
  fields.reason.value = "";
  warning.hidden = fields.overrule.hidden = true;
  $("form", dialog).onsubmit = async (event) => {
    event.preventDefault();
    if (busy()) return;
    localStorage.author = fields.author.value;
    const { problem, can_overrule } = await decide(fields.reason.value, event.submitter === fields.overrule);
    warning.textContent = problem ?? "";
    warning.hidden = !problem;
    fields.overrule.hidden = !can_overrule;
  };
  dialog.showModal();
  (wanted.field ? fields.value : fields.reason).select();
}
