module.exports = ({ vars, provider }) => `For ${provider.id}: ${vars.topic} {{name}} ${vars.id}`;
