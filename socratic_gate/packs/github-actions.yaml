version: 1
about: Workflows pin their actions, ask for the least permissions, and paste no event text into a script.

settings:
  trusted:
    about: Owners, or `owner/repository`, whose actions may be named by a tag or a branch.
    default: []
  exclude:
    about: Globs for workflows and actions that are not checked.
    form: glob
    default: ["**/{node_modules,vendor,third_party}/**"]

data:
  # Anything in an event may be a stranger's words, unless it is known to be otherwise.
  event: '(?i-m)^github($|\.(\*|head_ref|event)($|\.))'
  # Numbers, booleans, hashes, times, GitHub's own words, and names that can hold no quotes or spaces.
  harmless: "(?i-m)^github\\.event\\.(.+\\.)?(\
    \\w+_(id|sha|at|count|number|attempt|url)|id|number|sha|before|after|url|compare|timestamp|schedule|size|\
    action|state|status|conclusion|event|type|ref_type|author_association|login|username|\
    draft|prerelease|merged|mergeable|locked|fork|private|archived|created|deleted|forced|\
    (has|is|allow)_\\w+|\\w+_required|maintainer_can_modify|delete_branch_on_merge|rebaseable|site_admin|\
    default|disabled|distinct|visibility|due_on|(original_|start_)?(line|position|side)|reactions\\.\\w+|\
    additions|deletions|changed_files|(review_)?comments|(open|closed)_issues|forks|stargazers|watchers|\
    pull_request\\.commits|(repo|repository|head_repository)\\.(name|full_name))$"
  # Whoever writes one of these chooses the names of its fields too.
  free_form: '(?i-m)^github\.event\.(inputs|client_payload|deployment\.payload|.+\.(body|title|message))\.'
  # What comes from a caller, or takes write access to set.
  from_members: "(?i-m)^(inputs|github\\.(ref|ref_name|base_ref|event\\.(\
    inputs|ref|base_ref|release|label|milestone|repository|merge_group\\.(base|head)_ref|\
    pull_request\\.base|(issue|pull_request)\\.(labels|milestone))))($|\\.)"
  # An action's name, or an image's, without its version.
  action: '\A\s*(.+?)(?:@.*|:[^/]*)?\s*\z'
  # SLSA's generators refuse to run unless they are named by a full version.
  needs_a_tag: '(?i)\Aslsa-framework/slsa-github-generator/\.github/workflows/'

define:
  is_checked: not glob(file.path, data.exclude) and file.mode != "120000"
  # A file may be all comments, and another tool's action.yml may hold anything.
  top: get([each for each in file.docs if kind(each) == "mapping"][0], {})
  jobs: get(top.jobs, {})
  events: '[top.on] if kind(get(top.on, [])) == "text" else [event for event in get(top.on, [])]'
  # An action's `runs` has steps, as a job has.
  jobs_and_runs: values(jobs) + [get(top.runs, {})]
  steps(job): '[each for step in get(job.steps, []) for each in [step] + get(step.parallel, [])]'
  scripts(step): >-
    [get(step.run, "")] + [get(input.value, "") for input in items(get(step["with"], {}))
     if lower(input.key) == "script" and starts_with(lower(get(step.uses, "")), "actions/github-script@")]
  pasted_in(step): '[value for script in scripts(step) for value in pasted(text(script))]'
  is_harmless(value): matches(value, data.harmless) and not matches(value, data.free_form)
  is_from_strangers(value): matches(value, data.event) and not matches(value, data.from_members) and not is_harmless(value)
  is_from_members(value): matches(value, data.from_members) and lower(value) not in typed_inputs and not is_harmless(value)
  origin(value, sources): '"" if value in sources else " (from " + sources[0] + ")"'
  is_pinned(uses): >-
    matches(uses, "@sha256:[0-9a-f]{64}\s*\z") if starts_with(uses, "docker://")
    else matches(uses, "@[0-9a-fA-F]{40}\s*\z") or (matches(uses, data.needs_a_tag) and matches(uses, "@v\d+\.\d+\.\d+"))
  all_uses: >-
    [each.uses for job in jobs_and_runs for each in [job] + steps(job) if has(get(each.uses, ""))]
    + [job.image for job in jobs_and_runs if starts_with(get(job.image, ""), "docker://")]
  action_of(uses): get(find_all(lower(uses), data.action)[0], uses)
  typed_inputs: >-
    [lower(prefix + input.key) for inputs in nested([get(top.on, {})], "inputs") for input in items(inputs)
     if get(input.value.type, "") in ["boolean", "number", "choice"] for prefix in ["inputs.", "github.event.inputs."]]

rules:
  pinned:
    message: "{its_uses[0]} is not pinned"
    why: Whoever controls an action can move its tags, and the new code then runs with this repository's secrets.
    paths: &workflows_and_actions [".github/workflows/*.{yml,yaml}", "**/action.{yml,yaml}"]
    existing: allow
    # The fault is the action's, so another tag or another use of it is no new one.
    for: {action: unpinned_actions}
    let:
      unpinned: >-
        [uses for uses in all_uses if not starts_with(uses, "./", "$/") and not is_pinned(uses)
         and not any(starts_with(lower(uses), lower(name) + "/", lower(name) + "@") for name in data.trusted)]
      unpinned_actions: unique([action_of(uses) for uses in unpinned])
      its_uses: '[uses for uses in unpinned if action_of(uses) == action]'
      pin: >-
        "the image's digest, as in @sha256:..." if starts_with(action, "docker://")
        else "a full version, as in @v2.1.0" if matches(action, data.needs_a_tag)
        else "the commit's full hash, and keep the version in a comment"
      everywhere: '"" if len(its_uses) == 1 else ", in all " + text(len(its_uses)) + " places"'
    when: is_checked
    forbid: action in unpinned_actions
    fix: name it by {pin}{everywhere}
    bad: "jobs: {test: {steps: [uses: owner/build@v2]}}"

  permissions:
    message: "the job {name} does not say which permissions it needs"
    why: Without `permissions`, a job's token has the repository's default, which may be to write everything.
    paths: &workflows [".github/workflows/*.{yml,yaml}"]
    existing: allow
    for: {name: keys(jobs)}
    let: {jobs_without_permissions: '[job.key for job in items(jobs) if "permissions" not in job.value]'}
    # A workflow that can only be called has the permissions that its caller gives it.
    when: is_checked and "permissions" not in top and events != ["workflow_call"]
    forbid: name in jobs_without_permissions
    fix: 'add "permissions: {{contents: read}}" at the top of the workflow, and give a job more only where it needs it'
    bad: "jobs: {test: {steps: [run: make]}}"

  write-all:
    message: write-all gives the token every permission
    why: Any step that is subverted can then push code, publish packages and change releases.
    paths: *workflows
    existing: allow
    for: {granted: '[each.permissions for each in [top] + values(jobs) if kind(get(each.permissions, [])) == "text"]'}
    when: is_checked
    forbid: granted == "write-all"
    fix: 'list the permissions that are needed, such as "contents: write"'
    bad: "permissions: write-all"

  shared-write:
    message: "{scope.key}: write is given to several jobs at once"
    why: A job that only builds or tests should not hold a token that can write.
    paths: *workflows
    severity: advise
    existing: allow
    for: {scope: 'items(top.permissions) if kind(get(top.permissions, "")) == "mapping" else []'}
    when: is_checked and len([job for job in values(jobs) if "permissions" not in job]) > 1
    forbid: scope.value == "write"
    fix: 'move "{scope.key}: write" to the permissions of the job that needs it'
    bad: "{permissions: {contents: write}, jobs: {test: {steps: [run: make]}, release: {steps: [run: make release]}}}"

  injection:
    message: "{value}{origin(value, sources)} is pasted into a script, and a stranger can choose its text"
    why: GitHub fills in an expression before the script is read, so a title or a branch name can run as code.
    paths: *workflows_and_actions
    for: &each_pasted_value {job: jobs_and_runs, step: steps(job), value: pasted_in(step)}
    let:
      sources: '[each.context for each in pasted_from(value, top, step) if each.is_copied and is_from_strangers(each.context)]'
      event_text: '[value] if sources else []'
    when: is_checked
    forbid: event_text
    fix: &through_env >-
      put it in a variable under the step's `env`, and read that as "$NAME" in a shell, or process.env.NAME in JavaScript
    bad: "jobs: {test: {steps: [run: 'echo ${{ github.event.issue.title }}']}}"

  pasted-input:
    message: "{value}{origin(value, sources)} is pasted into a script, where its text can run as code"
    why: An input or a tag's name may hold quotes and commands, and a caller may pass on a stranger's words.
    paths: *workflows_and_actions
    severity: advise
    existing: allow
    for: *each_pasted_value
    let:
      sources: >-
        [each.context for each in pasted_from(value, top, step)
         if is_from_members(each.context) or (not each.is_copied and is_from_strangers(each.context))]
      free_text: '[value] if sources else []'
    when: is_checked
    forbid: free_text
    fix: *through_env
    bad: "jobs: {test: {steps: [run: 'make ${{ inputs.goal }}']}}"
