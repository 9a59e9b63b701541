package testservice

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const scimmyAdvice = "install Node.js, then run: npm install --prefix .tools/scimmy scimmy@1.3.5 scimmy-routers@1.3.2 express@4"

// ScimmyToken is the bearer token that scimmy wants.
const ScimmyToken = "scimmy-token-for-tests"

// scimmyServer gives the library, which does all of the protocol, a store that takes the same name twice, so that a
// client's duplicate shows. It ends when its input does.
const scimmyServer = `
import express from "express";
import SCIMMY from "scimmy";
import SCIMMYRouters from "scimmy-routers";

const held = {Users: new Map(), Groups: new Map()};
let last = 0;
for (const [type, rows] of [[SCIMMY.Resources.User, held.Users], [SCIMMY.Resources.Group, held.Groups]]) {
  const existing = (id) => {
    if (!rows.has(id)) throw new SCIMMY.Types.Error(404, null, "not found");
    return rows.get(id);
  };
  SCIMMY.Resources.declare(type)
    .ingress((resource, instance) => {
      const id = resource.id ? existing(resource.id).id : String(++last);
      rows.set(id, {...JSON.parse(JSON.stringify(instance)), id});
      return rows.get(id);
    })
    .egress((resource) => resource.id ? existing(resource.id) : resource.filter?.match([...rows.values()]) ?? [...rows.values()])
    .degress((resource) => { rows.delete(existing(resource.id).id); });
}

const app = express();
app.get("/held", (_, res) => res.json({Users: [...held.Users.values()], Groups: [...held.Groups.values()]}));
app.put("/held", express.json({type: "*/*"}), (req, res) => {
  for (const [kind, rows] of Object.entries(held)) {
    rows.clear();
    for (const row of req.body[kind] ?? []) rows.set(row.id, row);
  }
  res.end();
});
app.use("/scim", new SCIMMYRouters({type: "bearer", handler: (req) => {
  if (req.header("Authorization") !== "Bearer ` + ScimmyToken + `") throw new Error("wrong token");
  return "usher";
}}));
const server = app.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));
process.stdin.on("end", () => process.exit()).resume();
`

// StartScimmy starts a SCIM 2.0 service built on scimmy until the test ends, and returns the server's address. The
// service is under /scim. GET /held lists all that it holds, as Users and Groups, and PUT /held replaces that.
func StartScimmy(t testing.TB) string {
	t.Helper()
	cmd := exec.Command(Find(t, "node", scimmyAdvice), "--input-type=module", "--eval", scimmyServer)
	cmd.Dir, cmd.Stderr = filepath.Join(repository(), ".tools", "scimmy"), t.Output()
	if _, err := os.Stat(filepath.Join(cmd.Dir, "node_modules", "scimmy-routers")); err != nil {
		Missing(t, "scimmy is not installed: "+scimmyAdvice)
	}
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Wait() // a fault of its own has shown in the test by now
	})
	address, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err, "scimmy did not start")
	return strings.TrimSpace(address)
}
