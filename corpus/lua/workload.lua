-- Finds a text's commonest words, how far each is in spelling from the others, and a Huffman code for them all.
local text = ...

local function each_word()
  return coroutine.wrap(function()
    for line in text:gmatch("[^\n]+") do
      for word in line:gmatch("[%a_][%w_]*") do coroutine.yield(word:lower()) end
    end
  end)
end

local counts, words = {}, {}
for word in each_word() do
  if not counts[word] then words[#words + 1] = word end
  counts[word] = (counts[word] or 0) + 1
end
table.sort(words, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)

local function least(a, b) return a < b and a or b end

local function distance(a, b)
  local above = {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row, letter = { [0] = i }, a:byte(i)
    for j = 1, #b do
      row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (letter == b:byte(j) and 0 or 1))
    end
    above = row
  end
  return above[#b]
end

for rank = 1, 18 do
  local total = 0
  for other = 1, 1000 do total = total + distance(words[rank], words[other]) end
  print(("%-10s %5d times, mean distance %.3f"):format(words[rank], counts[words[rank]], total / 1000))
end

local Heap = {}
Heap.__index = Heap

function Heap:push(node)
  local at = #self + 1
  while at > 1 and node.weight < self[at // 2].weight do
    self[at], at = self[at // 2], at // 2
  end
  self[at] = node
end

function Heap:pop()
  local top, last, at = self[1], table.remove(self), 1
  while 2 * at <= #self do
    local child = 2 * at
    if child < #self and self[child + 1].weight < self[child].weight then child = child + 1 end
    if last.weight <= self[child].weight then break end
    self[at], at = self[child], child
  end
  if #self > 0 then self[at] = last end
  return top
end

local heap, codes = setmetatable({}, Heap), {}
for _, word in ipairs(words) do heap:push({ weight = counts[word], word = word }) end
while #heap > 1 do
  local zero, one = heap:pop(), heap:pop()
  heap:push({ weight = zero.weight + one.weight, zero, one })
end

local function assign(node, code)
  if node.word then
    codes[node.word] = code
  else
    assign(node[1], code .. "0")
    assign(node[2], code .. "1")
  end
end
assign(heap[1], "")

local bits, hash = 0, 0
for _, word in ipairs(words) do
  bits, hash = bits + counts[word] * #codes[word], (hash * 31 + tonumber(codes[word], 2)) & 0xffffffff
end
print(("%d different words take %d bits, digest %08x"):format(#words, bits, hash))
