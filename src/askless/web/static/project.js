/** The project's setup and its task's module. */

import { callApi } from "./api.js";
import { store } from "./store.js";

/** @import { Setup } from "./api_types.js" */
/** @import { TaskModule } from "./task_module.js" */

/** @type {Setup} */
let setup;
/** @type {TaskModule} */
let task;

/** Load the setup and the task. The other functions need it to have finished. */
export async function loadProject() {
  setup = await callApi("setup", {});
  task = (await import(`../../tasks/${setup.task_name}/static/task.js`)).default;
  store.update({ counts: setup.counts });
}

/** Load the setup again if the labels have been edited since it was loaded. */
export async function refreshSetup() {
  if (setup.counts.schema_version === store.state.counts.schema_version) return;
  setup = await callApi("setup", {});
}

export function getSetup() {
  return setup;
}

export function getTask() {
  return task;
}
