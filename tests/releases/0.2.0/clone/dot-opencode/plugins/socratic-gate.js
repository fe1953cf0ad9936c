// Installed by socratic-gate (plugin format 2). `socratic-gate uninstall` removes it.
import { execFile } from "node:child_process"

const [program, ...options] = ["@PYTHON@", "-P", "-E", "-m", "socratic_gate"]
const governed = new Set(["write", "edit", "multiedit", "apply_patch", "patch", "bash"])

// Gives the reason for a refusal, or what to tell a new session, or nothing. Throws if the gate could not answer.
async function ask(payload, ...flags) {
  const answer = await new Promise((resolve, reject) => {
    const words = [...options, "hook", "agent", "--host", "opencode", ...flags]
    const child = execFile(program, words, { timeout: 60000 }, (problem, output) =>
      problem ? reject(new Error(`socratic-gate could not run: ${problem.message}`)) : resolve(output),
    )
    // A gate that ends before it has read everything is reported above.
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
  const { reason, context } = answer.trim() ? JSON.parse(answer) : {}
  return reason ?? context
}

export const SocraticGate = async ({ client, directory }) => {
  // Sessions that are not checked again until the person writes, each with what we last told it.
  const checked = new Map()
  const subagents = new Set()
  // The policy in short, for each session.
  const guides = new Map()

  return {
    // OpenCode has no event that adds to a new session, but asks for the system prompt at every turn.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!guides.has(sessionID)) guides.set(sessionID, ask({ cwd: directory }, "--start").catch(() => undefined))
      const guide = await guides.get(sessionID)
      if (guide) system.push(guide)
    },

    "tool.execute.before": async (input, output) => {
      if (!governed.has(input.tool)) return
      const call = { tool_name: input.tool, tool_input: output.args }
      const reason = await ask({ hook_event_name: "tool.execute.before", cwd: directory, ...call })
      if (reason) throw new Error(reason)
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      const told = checked.get(sessionID)
      if (!told || !parts.some((part) => part.text === told)) checked.delete(sessionID)
    },

    // OpenCode cannot refuse a stop, so the finding is sent as one more message.
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      if (type === "session.created" && properties.info?.parentID) subagents.add(properties.info.id)
      // This is also how a session that the person interrupted ends.
      if (type === "session.error") checked.set(id, "")
      if (type !== "session.idle" || checked.has(id) || subagents.has(id)) return
      checked.set(id, "")
      const text = await ask({ hook_event_name: type, cwd: directory }, "--stop").catch(() => undefined)
      if (!text) return
      checked.set(id, text)
      // Not awaited, since it ends only when the agent has answered.
      client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text }] } }).catch(() => {})
    },
  }
}
