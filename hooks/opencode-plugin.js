// Installed by socratic-gate (plugin format 2). `socratic-gate uninstall` removes it.
import { execFile } from "node:child_process"

const [program, ...options] = @PROGRAM@
const governed = new Set(@TOOLS@)

// Gives the `reason` for a refusal, the `context` of a new session, or a `systemMessage`. Throws if the gate could not answer.
async function ask(payload, ...flags) {
  const answer = await new Promise((resolve, reject) => {
    const words = [...options, "hook", "agent", "--host", "opencode", ...flags]
    const timeout = flags.includes("--stop") ? 600000 : 60000
    const child = execFile(program, words, { timeout }, (problem, output) =>
      problem ? reject(new Error(`socratic-gate could not run: ${problem.message}`)) : resolve(output),
    )
    // A gate that ends before it has read everything is reported above.
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
  return answer.trim() ? JSON.parse(answer) : {}
}

export const SocraticGate = async ({ client, directory }) => {
  // What each session was last told since the person wrote. If that is nothing, it is not checked again until they do.
  const checked = new Map()
  const subagents = new Set()
  // The policy in short, for each session.
  const guides = new Map()

  return {
    // OpenCode has no event that adds to a new session, but asks for the system prompt at every turn.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const start = { cwd: directory, session_id: sessionID }
      if (!guides.has(sessionID)) guides.set(sessionID, ask(start, "--start").catch(() => ({})))
      const { context } = await guides.get(sessionID)
      if (context) system.push(context)
    },

    "tool.execute.before": async (input, output) => {
      if (!governed.has(input.tool)) return
      const call = { tool_name: input.tool, tool_input: output.args }
      const { reason } = await ask({ hook_event_name: "tool.execute.before", cwd: directory, ...call })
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
      if (type !== "session.idle" || checked.get(id) === "" || subagents.has(id)) return
      const stop = { hook_event_name: type, cwd: directory, session_id: id, stop_hook_active: checked.has(id) }
      checked.set(id, "")
      const { reason: text, systemMessage: message } = await ask(stop, "--timeout", "585", "--stop").catch(() => ({}))
      if (message) client.tui?.showToast({ body: { message, variant: "warning" } }).catch(() => {})
      if (!text) return
      checked.set(id, text)
      // Not awaited, since it ends only when the agent has answered.
      client.session.prompt({ path: { id }, body: { parts: [{ type: "text", text }] } }).catch(() => {})
    },
  }
}
