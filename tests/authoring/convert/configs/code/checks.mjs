export async function isUpper(output) {
  return { pass: output === output.toUpperCase(), score: 1, reason: "Checked the case." };
}
