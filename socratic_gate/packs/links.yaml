version: 1
about: Relative links, images and anchors in Markdown lead somewhere.

settings:
  paths:
    about: Globs for the pages whose links are checked.
    form: glob
    default:
      - "**/*.{md,mdx,markdown}"
      - "!**/{node_modules,vendor,third_party}/**"
      # The links in a template start from the issue or pull request that is made from it.
      - "!**/{ISSUE_TEMPLATE,PULL_REQUEST_TEMPLATE,issue_template,pull_request_template}{.md,/**}"
  ignore:
    about: Globs for targets that are not checked, such as pages that a build makes.
    form: glob
    default: []
  root:
    about: The folder that a link starts from if it begins with `/`, if not the repository's root.
    default: ""
  suffixes:
    about: For a site whose links leave off `.md`, or say `.html`, the endings to try.
    default: []

data:
  markdown: '(?i)\.(md|markdown|mdx)$'
  # An address with a scheme or a host, or one that a template fills in.
  elsewhere: '\A([A-Za-z][A-Za-z0-9+.-]*:|//)|\{[{%]|\$\{|<%'
  # The start of a target that has no scheme. A page without one, as a long changelog often is, need not be parsed.
  local_target: >-
    (?i)(\][(:]|(href|src)\s*=\s*["'])\s*([^a-z\s]|[a-z]+([^a-z:]|\z))|(href|src)\s*=\s*[^"'\s]|srcset\s*=
  # On GitHub, two steps up from the root are the repository's own pages.
  forge_page: "\\A(\\.\\./){2}(\\.\\./[^/]+/|\\.\\./\\.\\./[^/]+/[^/]+/)?(\
    actions|archive|blame|blob|branches|commits?|compare|contributors|deployments|discussions|edit|forks?|generate|\
    graphs|issues|labels|milestones?|network|packages|pkgs|projects|pulls?|pulse|raw|releases|security|settings|\
    stargazers|tags|tree|watchers|wiki|workflows|-)(/|\\z)"
  # The links in a template or in a test's input may be meant to lead nowhere.
  samples: ["**/{,adr-,0000-,_}template.md", "**/{fixtures,__fixtures__,testdata}/**", "**/{test,tests,*-tests}/*/**"]
  file_name: '(?i)\.(md|rst|txt|ipynb|py|png|jpe?g|gif|svg|pdf)\z'
  # A search for text, and what a generator gives to footnotes, tabs and lines of code.
  unwritten: '|\A(:~:|(user-content-)?fn(ref)?[:-]|__(tabbed|codelineno|span))'
  line_anchor: '\AL\d{1,9}(C\d+)?(-L?\d{1,9}(C\d+)?)?\z'

define:
  # Sphinx starts `/` at its own folder, and takes any link that names no file for a label.
  sphinx_folders: '[folder for folder in folders(file.path) if exists(folder + "/conf.py")]'
  root: get(data.root, get(sphinx_folders[-1], ""))
  is_set_up: data.root != "" or len(data.suffixes) > 0
  on_site: has(site_path(""))
  own_page: published(file)
  may_link_here: glob(file.path, data.paths) and (matches(file.text, data.local_target) or not matches(file.path, data.markdown))
  local_links: >-
    [link for link in (own_page.links + own_page.html_links if may_link_here else [])
     if not matches(link, data.elsewhere)
     and (not sphinx_folders or matches(link.path, data.file_name))
     and not matches(link.path[1:] if starts_with(link.path, "/") else sibling(link.path), data.forge_page)
     and not glob(sibling(from_root(link)), data.ignore)]
  path_of(link): get(site_path(link.path), from_root(link))
  from_root(link): '"/" + root + link.path if starts_with(link.path, "/") and root else link.path'
  with_suffixes(path): '[stem + suffix for suffix in data.suffixes for stem in find_all(path, "\A(.+?)(?:\.html|/)?\z")]'
  # A folder shows its README.
  page_at(path): read(resolve(with_suffixes(path) + [path + "/README.md", path]))

rules:
  target:
    message: "the link to {link.path} leads nowhere"
    why: A reader who follows a broken link finds nothing, and seldom tells anyone.
    each: file
    existing: allow
    for: {link: local_links}
    let:
      path: path_of(link)
      left_out: on_site and not is_set_up and has(resolve(path))
      spelt: spellings(sibling(path))
      advice: >-
        "match the letter case of " + spelt[0] if spelt and spelt[0] != sibling(path)
        else "link to a page of the site, or give the whole address of " + sibling(path) if has(resolve(path))
        else "link to where the page or file is now, or add it to the site" if on_site
        else "link to where the file is now, or add " + sibling(path) + " to git"
      # What follows any ./ and ../, if it needs no escapes.
      names: find_all(link.path, "\A(?:\.{0,2}/)*([\w./-]+)\z")[0]
      respelt: '[each[0 - len(names):] for each in spelt if len(spelt) == 1 and ends_with(lower(each), lower(names))]'
    when: glob(file.path, data.paths) and link.path != ""
    require: has(resolve([path] + with_suffixes(path))) and (not left_out or has(site_path(link.path)))
    advise_when: glob(file.path, data.samples) or (not is_set_up and may_be_built(link))
    fix: "{advice}"
    edit: {replace: names, with: "respelt[0]"}
    bad: {README.md: "See [the guide](guide.md)."}

  anchor:
    message: "{page.path} has no heading or anchor #{link.anchor}"
    why: A link to a heading that was reworded drops the reader at the top of the page.
    each: file
    existing: allow
    for: {link: local_links}
    let:
      page: own_page if link.path == "" else published(page_at(path_of(link)))
      # GitHub forgives letter case, and takes an anchor with or without its own prefix.
      anchor: link.anchor if on_site else replace(lower(link.anchor), "user-content-", "")
      # Where a site is known to make anchors that no file shows, nearly every finding would be false.
      is_filled_in: on_site and anchor not in page.fragments and may_be_built(link, page)
    when: >-
      glob(file.path, data.paths) and anchor not in ["", "top", "readme"] and not matches(link.anchor, data.line_anchor + data.unwritten)
      and has(page) and matches(page.path, data.markdown) and not is_filled_in
    require: anchor in page.fragments
    advise_when: glob(file.path, data.samples) or may_be_built(link, page)
    fix: link to a heading that {page.path} has, or keep the old anchor there with <a id="{link.anchor}"></a>
    bad: {README.md: "[Set up](guide.md#install)", guide.md: "# Installing"}

  line:
    message: "{page.path} has no line {past_the_end[0]}"
    why: A link to a line past the end of a file shows nothing of what was meant.
    each: file
    existing: allow
    for: {link: local_links}
    let:
      page: file if link.path == "" else read(resolve(path_of(link)))
      past_the_end: '[line for line in find_all(link.anchor, "[L-](\d+)") if number(line) > page.line_count]'
    when: glob(file.path, data.paths) and matches(link.anchor, data.line_anchor) and has(page) and page.mode != "160000"
    forbid: past_the_end
    fix: link to the lines where that text now stands in {page.path}
    bad: {README.md: "[The loop](app.py#L3)", app.py: one line}
