-- Edits a kernel in Neovim, from 0.7 on, through the editor's own client.

local function expect(found, expected)
  assert(vim.deep_equal(found, expected), vim.inspect(found) .. " is not " .. vim.inspect(expected))
end

local function eventually(look, expected)
  vim.wait(20000, function() return vim.deep_equal(look(), expected) end, 10)
  expect(look(), expected)
end

-- Each as LINE:COLUMN:NAME, with the column in bytes.
local function faults(buffer)
  return function()
    local all = vim.tbl_map(function(it)
      return (it.lnum + 1) .. ":" .. it.col .. ":" .. (it.code or it.user_data.lsp.code)
    end, vim.diagnostic.get(buffer))
    table.sort(all)
    return all
  end
end

local function encoding()
  return (vim.lsp.get_clients or vim.lsp.get_active_clients)()[1].offset_encoding
end

local function ask(method, line, column, more)
  vim.api.nvim_win_set_cursor(0, { line, column })
  local params = vim.lsp.util.make_position_params(0, encoding())
  params.range = { start = params.position, ["end"] = params.position }
  params = vim.tbl_extend("force", params, more or {})
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 20000))
  return answer.result
end

local function field(name, list)
  return vim.tbl_map(function(it) return it[name] end, list)
end

local function fix(line)
  local action = ask("codeAction", line, 0, { context = { diagnostics = {} } })[1]
  vim.lsp.util.apply_workspace_edit(action.edit, encoding())
end

vim.fn.mkdir("include")
vim.fn.writefile({ "TILE = 64", ".macro stop", "  s_endpgm", ".endm" }, "include/größe #1.s")
vim.fn.writefile(vim.tbl_map(function(line) return line .. "\r" end, {
  '.include "größe #1.s"',
  "start:",
  "  s_load_dword s3, s[0:1], TILE",
  "  /* é😀 */ v_mov_b23 v1, s3",
  "  stop",
}), "my kernel.s")
vim.cmd("edit my\\ kernel.s")
local kernel = vim.api.nvim_get_current_buf()

eventually(faults(kernel), { "4:15:unknown-instruction" })
fix(4)
eventually(faults(kernel), { "4:15:missing-wait" })
expect(vim.fn.getline(4), "  /* é😀 */ v_mov_b32 v1, s3")
fix(4)
eventually(faults(kernel), {})
expect(vim.fn.getline(4), "  /* é😀 */ s_waitcnt lgkmcnt(0)")
expect(vim.trim(vim.fn.getline(5)), "v_mov_b32 v1, s3")

assert(ask("hover", 3, 28).contents.value:find("TILE = 64 (0x40)", 1, true))
assert(ask("hover", 3, 3).contents.value:find("c00200c0 00000040", 1, true))
expect(field("name", ask("documentSymbol", 1, 0)), { "start" })
expect(#ask("references", 3, 28, { context = { includeDeclaration = true } }), 2)

vim.api.nvim_buf_set_lines(0, 2, 2, true, { "  v_mfma_f32_32x32x1_2" })
assert(vim.tbl_contains(field("label", ask("completion", 3, 21)), "v_mfma_f32_32x32x1_2b_f32"))
vim.api.nvim_buf_set_lines(0, 2, 3, true, {})

if vim.lsp.semantic_tokens then
  eventually(function()
    vim.cmd("redraw")
    return field("type", vim.lsp.semantic_tokens.get_at_pos(kernel, 5, 3) or {})
  end, { "macro" })
end

vim.api.nvim_win_set_cursor(0, { 6, 3 })
vim.lsp.buf.definition()
eventually(function() return { vim.fn.expand("%:t"), vim.fn.line(".") } end, { "größe #1.s", 2 })

-- An edit that is not saved counts, and shows in both files.
vim.api.nvim_buf_set_lines(0, 2, 3, true, { "  s_endpgm v0" })
eventually(function() return { #faults(0)(), faults(kernel)()[1] and faults(kernel)()[1]:sub(1, 4) } end, { 1, "6:2:" })

io.stderr:write("the session went as expected\n")
vim.cmd("qall!")
