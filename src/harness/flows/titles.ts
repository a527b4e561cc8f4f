/** The titles of sections and the labels of bullets, in the form that `plainTitle` gives. */
export const titles = {
  goal: /^(goals?|objective|目标|目標)$/,
  steps: /^(steps|步骤|步驟)$/,
  stages: /^(stages|阶段|階段)$/,
  participants: /^(participants?|agents?|(参与|參與)(者|人|角色)?)$/,
  criteria: /^((exit|acceptance)[ -]criteri(a|on)|exit|准出(标准|標準|条件)?|验收标准|驗收標準)$/,
  checks: /^(checks?|(检查|檢查)(命令)?)$/,
};
