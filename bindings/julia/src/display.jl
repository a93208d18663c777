# How tables, results and profiles look in the REPL and in a notebook.

const SHOWN_ROWS = 20
const WIDEST_CELL = 60

# A notebook stores the page in its file, so its timeline merges events sooner than an export's.
const NOTEBOOK_EVENTS = 100_000

function cell_text(@nospecialize value)::String
    value === missing && return "-"
    value isa Vector{String} && return join(value, '/')
    value isa Float64 || return string(value)
    return abs(value) < 1e4 ? string(round(value; sigdigits=4)) : number_text(round(value))
end

# Control characters in a name must not reach the terminal.
printable(text::String) = isvalid(text) && all(isprint, text) ? text : escape_string(text)

function fitted(text::String)
    text = printable(text)
    return length(text) <= WIDEST_CELL ? text : first(text, WIDEST_CELL - 1) * "…"
end

"The title and the first cells of each column in which one of those cells is known."
function shown_columns(@nospecialize table::Table)
    shown = Vector{String}[]
    for (name, vector) in zip(names_of(table), vectors_of(table))
        cells = Any[vector[row] for row in 1:min(rows_of(table), SHOWN_ROWS)]
        all(ismissing, cells) || push!(shown, String[String(name); map(cell_text, cells)])
    end
    return shown
end

function rows_text(@nospecialize table::Table)
    rows = rows_of(table)
    rows > SHOWN_ROWS && return "the first $SHOWN_ROWS of $rows rows"
    return rows == 1 ? "1 row" : "$rows rows"
end

function Base.show(io::IO, @nospecialize(table::Table))
    print(io, "GPUProf.Table(", rows_of(table), " × ", length(names_of(table)), ")")
end

Base.summary(io::IO, @nospecialize(table::Table)) = show(io, table)

function Base.show(io::IO, ::MIME"text/plain", @nospecialize(table::Table))
    print(io, "GPUProf.Table, ", rows_text(table))
    shown = [map(fitted, cells) for cells in shown_columns(table)]
    isempty(shown) && return
    widths = [maximum(textwidth, cells) + 2 for cells in shown]
    room = get(io, :limit, false)::Bool ? displaysize(io)[2]::Int : typemax(Int)
    fitting = max(1, count(<=(room), cumsum(widths)))
    for row in eachindex(shown[1])
        line = rstrip(join(rpad(shown[column][row], widths[column]) for column in 1:fitting))
        printstyled(io, "\n  ", line; bold=row == 1)
    end
    fitting < length(shown) &&
        print(io, "\nMore columns: ", join(first.(shown[fitting+1:end]), ", "))
    return
end

html_escaped(text::String) =
    replace(text, '&' => "&amp;", '<' => "&lt;", '>' => "&gt;", '"' => "&quot;", '\'' => "&#39;")

function Base.show(io::IO, ::MIME"text/html", @nospecialize(table::Table))
    shown = shown_columns(table)
    # The classes keep Jupyter from typesetting a name with dollar signs.
    print(io, """<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto"><table>""")
    for row in 1:(isempty(shown) ? 0 : length(shown[1]))
        tag = row == 1 ? "th" : "td"
        print(io, "<tr>")
        foreach(cells -> print(io, "<$tag>", html_escaped(printable(cells[row])), "</$tag>"), shown)
        print(io, "</tr>")
    end
    print(io, "</table><p>", uppercasefirst(rows_text(table)), "</p></div>")
end

function shown_tables(result::Result)
    shown = Pair{String,Table}[]
    for name in table_names(result)
        table = table_of(result, name)
        isempty(shown_columns(table)) && continue
        # As in text, a note that a backend is not in use is no reason to show the diagnostics.
        name == "diagnostics" && all(==("info"), table.severity) &&
            all(==("backend_unavailable"), table.code) && continue
        push!(shown, Pair{String,Table}(name, table))
    end
    return shown
end

Base.show(io::IO, result::Result) =
    print(io, "GPUProf.Result(", join(propertynames(result), ", "), ")")

Base.print(io::IO, result::Result) = show(io, MIME"text/plain"(), result)

function Base.show(io::IO, mime::MIME"text/plain", result::Result)
    has_text(result) && return print(io, rstrip(text(result), '\n'))
    values = table_of(result, "values")
    print(io, "GPUProf.Result")
    for (name, vector) in zip(names_of(values), vectors_of(values))
        print(io, "\n  ", name, " = ", fitted(cell_text(vector[1])))
    end
    for (name, table) in shown_tables(result)
        name == "values" && continue
        print(io, "\n\n", name, ": ")
        show(io, mime, table)
    end
end

function Base.show(io::IO, mime::MIME"text/html", result::Result)
    tables = shown_tables(result)
    # The text of an empty view says why it is empty.
    isempty(tables) && return print(io, "<pre>", html_escaped(string(result)), "</pre>")
    for (name, table) in tables
        print(io, "<h4>", html_escaped(replace(name, '_' => ' ')), "</h4>")
        show(io, mime, table)
    end
end

function Base.show(io::IO, profile::Profile)
    facts = overview(profile)
    print(io, "GPUProf.Profile(", facts.kept, " events in ",
          cell_text(facts.duration_ns / 1e6), " ms)")
end

Base.print(io::IO, profile::Profile) = print(io, summary(profile))
Base.show(io::IO, ::MIME"text/plain", profile::Profile) = print(io, profile)

function Base.show(io::IO, ::MIME"text/html", profile::Profile)
    page = mktempdir() do folder
        path = joinpath(folder, "report.html")
        write_export(path, profile, "html", (; max_events=NOTEBOOK_EVENTS))
        read(path, String)
    end
    # The frame keeps the page's scripts and styles apart from the notebook's.
    print(io, """<iframe title="gpuprof report" sandbox="allow-scripts allow-downloads" """,
          """style="width: 100%; height: 720px; border: 0" srcdoc=\"""",
          html_escaped(page), "\"></iframe>")
end
