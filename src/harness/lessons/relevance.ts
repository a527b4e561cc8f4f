import { han, stemsOf, wordReader } from "./words.ts";

/** How much a lesson has to do with a task, by the words that they share. Rare words weigh more. */

export interface Subject {
  /** What the lesson says. */
  says: string;
  /** What it was found in. */
  tasks: readonly string[];
}

/** Nearly every task has some of these. */
const commonplace = new Set([
  ...stemsOf(`add after before change code correct create ensure fail file fix from get implement into js make md need new
    no not now only pass py right run set src step support test to ts update use work`),
  ..."修复 添加 增加 实现 修改 更新 文件 测试 代码 支持 使用".split(" "),
]);

/** Chinese has no spaces, so each two neighbouring characters count as a word. */
const pairsOf = (run: string) =>
  run.length < 3 ? [run] : Array.from({ length: run.length - 1 }, (_, at) => run.slice(at, at + 2));

function termReader(): (text: string) => Set<string> {
  const wordsOf = wordReader();
  const known = new Map<string, Set<string>>();
  return (text) => {
    let terms = known.get(text);
    if (terms) return terms;
    terms = new Set();
    for (const word of wordsOf(text)) {
      if (word < "\u2e80" || !han.test(word)) terms.add(word);
      else for (const pair of pairsOf(word)) terms.add(pair);
    }
    for (const term of terms) if (term.length < 2 || commonplace.has(term)) terms.delete(term);
    known.set(text, terms);
    return terms;
  };
}

/** As if there were this many more tasks, so that words are not common just because the lessons are few. */
const unseenTasks = 10;

/** For each subject, from 0 for no word in common to 1 for the same words. */
export function relevanceTo(about: string, subjects: readonly Subject[]): number[] {
  const termsOf = termReader();
  // Counted by task and not by lesson, or a task that taught many lessons would make its own words worthless.
  const tasks = new Set(subjects.flatMap(({ says, tasks }) => (tasks.length > 0 ? tasks : [says])));
  const frequency = new Map<string, number>();
  for (const task of tasks) for (const term of termsOf(task)) frequency.set(term, (frequency.get(term) ?? 0) + 1);
  const weightOf = (term: string) => Math.log((tasks.size + unseenTasks) / (frequency.get(term) ?? 1));

  const wanted = termsOf(about);
  const whole = [...wanted].reduce((sum, term) => sum + weightOf(term), 0);
  const likeness = (text: string) => {
    let [own, shared] = [0, 0];
    for (const term of termsOf(text)) {
      const weight = weightOf(term);
      own += weight;
      if (wanted.has(term)) shared += weight;
    }
    // A long goal is not held against a short lesson beyond a point.
    return shared && shared / Math.sqrt(own * Math.min(whole, 4 * own));
  };
  return subjects.map(({ says, tasks }) => {
    const [byTask, byWords] = [Math.max(0, ...tasks.map(likeness)), likeness(says)];
    return byTask + byWords - byTask * byWords;
  });
}
