/** The name that this browser answers under. Its tabs share one id, and so one name. */

import { callApi, createRandomId } from "./api.js";
import { showChoiceDialog, showFormDialog } from "./dialog.js";
import { createText } from "./dom.js";
import { store } from "./store.js";

const STORAGE_KEY = "askless-browser-id";

const nameChannel = new BroadcastChannel("askless-name");
const browserId = loadBrowserId();

/** Return this browser's id. If storage is blocked, the id lasts until the page is reloaded. */
function loadBrowserId() {
  try {
    const id = localStorage.getItem(STORAGE_KEY) ?? createRandomId();
    localStorage.setItem(STORAGE_KEY, id);
    return id;
  } catch {
    return createRandomId();
  }
}

async function loadName() {
  const { person } = await callApi("join", { browser_id: browserId });
  store.update({ person });
}

/** Load the browser's name, and ask for one if it has none. */
export async function identifyPerson() {
  await loadName();
  nameChannel.addEventListener("message", loadName);
  while (!store.state.person) await askName();
}

export function askName() {
  const { person } = store.state;
  return showFormDialog({
    title: "Who is answering?",
    description: "Each name gets its own questions, and can undo only its own actions.",
    fields: { name: { title: "Your name", value: person, isRequired: true } },
    submitTitle: person ? "Save" : "Start",
    isCancelable: person !== "",
    onSubmit: ({ name }) => requestName(name, false),
  });
}

/**
 * @param {string} name
 * @param {boolean} allowShared
 * @returns {Promise<boolean>} Whether the browser now has that name.
 */
async function requestName(name, allowShared) {
  const reply = await callApi("join", { browser_id: browserId, name, allow_shared: allowShared });
  if (reply.is_name_taken) {
    const message =
      `Another browser answers as ${name}. Browsers with one name get the same questions, ` +
      "and undo each other's actions.";
    const isSamePerson = await showChoiceDialog(
      "That name is taken",
      createText("p", "", message),
      [
        { title: "Choose another name", value: false },
        { title: "That is also me", value: true },
      ],
    );
    return isSamePerson === true && requestName(name, true);
  }
  store.update({ person: reply.person });
  nameChannel.postMessage(null);
  return true;
}
