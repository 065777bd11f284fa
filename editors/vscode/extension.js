const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration().get("wavesmithCommand");
  client = new LanguageClient(
    "wavesmith-lsp",
    "Wavesmith",
    { command, args: ["lsp"] },
    {
      documentSelector: [{ language: "amdgpu" }],
      // Without these, a file that is already open would first be assembled with no settings.
      initializationOptions: () => workspace.getConfiguration().get("wavesmith"),
      synchronize: { configurationSection: "wavesmith" },
    },
  );
  return client.start();
};

exports.deactivate = () => client?.stop();
