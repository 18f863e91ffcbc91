-- Prints a text's commonest words, and how far each is in spelling from all the frequent ones.
local counts, words = {}, {}
for line in io.lines(...) do
  for word in line:gmatch("%a+") do
    if not counts[word] then words[#words + 1] = word end
    counts[word] = (counts[word] or 0) + 1
  end
end
table.sort(words, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)

local function distance(a, b)
  local above = {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row, letter = { [0] = i }, a:byte(i)
    for j = 1, #b do
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (letter == b:byte(j) and 0 or 1))
    end
    above = row
  end
  return above[#b]
end

for rank = 1, 20 do
  local total = 0
  for other = 1, 500 do total = total + distance(words[rank], words[other]) end
  print(words[rank], counts[words[rank]], total)
end
