// Converts between the picker's labels and the answers that the server stores.

/** @import { AnswerEntry } from "../../../web/static/api_types.js" */
/** @import { PickerAnswer } from "./picker_state.js" */

/**
 * Return the answers to a `WhichLabels` question. A partial answer is a yes for each label.
 * @param {AnswerEntry["question"]} question
 * @param {PickerAnswer} answer
 * @returns {AnswerEntry[]}
 */
export function buildAnswers(question, { labels, isPartial }) {
  if (!isPartial) return [{ question, answer: labels }];
  return labels.map((label) => ({
    question: { kind: "HasLabel", item: question.item, label },
    answer: true,
  }));
}

/**
 * Return the keys of the labels that `answers` say apply.
 * @param {readonly AnswerEntry[]} answers
 */
export function listPrefilledLabels(answers) {
  const keys = answers.flatMap(({ question, answer }) => {
    if (Array.isArray(answer)) return answer.map(String);
    return answer === true ? [String(question.label)] : [];
  });
  return [...new Set(keys)];
}
