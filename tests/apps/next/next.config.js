// The tests run a copy of this app, whose node_modules is a link to another folder.
export default { agentRules: false, turbopack: { root: "/" } };
