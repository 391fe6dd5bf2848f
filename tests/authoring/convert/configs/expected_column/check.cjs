module.exports = (output) => output.length === 4;
