-- Settings for nvim-dap. Run this file from your configuration with dofile().
local dap = require("dap")

dap.adapters.clscope = { type = "executable", command = "clscope", args = { "dap" } }

---@param prompt string
---@return fun(): string|table
local function ask_for_file(prompt)
  return function()
    local path = vim.fn.input(prompt, vim.fn.getcwd() .. "/", "file")
    return path ~= "" and path or dap.ABORT
  end
end

---@type table[]
local configurations = {
  { name = "clscope: a program", type = "clscope", request = "launch", program = ask_for_file("Program: ") },
  { name = "clscope: a project", type = "clscope", request = "launch", project = ask_for_file("Project: ") },
  { name = "clscope: a capture", type = "clscope", request = "launch", capture = ask_for_file("Capture: ") },
  { name = "clscope: a process", type = "clscope", request = "attach", processId = require("dap.utils").pick_process },
}

-- Neovim would take a .cl file for Lisp.
vim.filetype.add({ extension = { cl = "opencl" } })

for _, filetype in ipairs({ "c", "cpp", "opencl" }) do
  dap.configurations[filetype] = vim.list_extend(dap.configurations[filetype] or {}, configurations)
end
