module.exports = class Provider {
  constructor(options) {
    this.ending = options.config.ending;
  }

  id() {
    return "ending";
  }

  async callApi(prompt) {
    return { output: prompt + this.ending };
  }
};
