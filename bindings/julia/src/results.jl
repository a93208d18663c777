# What a view or a comparison gives: tables, values and text.

"""
Named tables and single values. Each is a property, such as `result.diagnostics`, and
`propertynames(result)` lists them.
"""
struct Result
    handle::Handle
    has_text::Bool
end

Result(pointer::Ptr{Cvoid}; has_text::Bool) =
    Result(Handle(pointer, :gpuprof_result_free), has_text)

handle_of(result::Result) = getfield(result, :handle)
has_text(result::Result) = getfield(result, :has_text)

function table_names(result::Result)
    handle = handle_of(result)
    return GC.@preserve handle names_from() do index
        @api result_table_name(handle::Ptr{Cvoid}, index::UInt64)::Ptr{UInt8}
    end
end

stored_table(result::Result, name::String) =
    take_table(@api result_table(handle_of(result)::Ptr{Cvoid}, name::Cstring)::Ptr{Cvoid})

# Only the library's own words are reworded, and never the user's names.
message_columns(@nospecialize table::Table) =
    vectors_of(table)[findall(in((:message, :fix)), names_of(table))]

function table_of(result::Result, name::String)
    table = stored_table(result, name)
    for column in message_columns(table), row in 1:rows_of(table)
        column[row] isa String && (column[row] = in_julia_terms(column[row]::String))
    end
    return table
end

function Base.propertynames(result::Result)
    tables = Symbol.(filter(!=("values"), table_names(result)))
    return (tables..., names_of(stored_table(result, "values"))...)
end

function Base.getproperty(result::Result, name::Symbol)
    String(name) in table_names(result) && return table_of(result, String(name))
    values = table_of(result, "values")
    name in names_of(values) && return only(getproperty(values, name))
    throw(ArgumentError("The result has no `$name`. " *
                        "Choose from $(join(propertynames(result), ", "))."))
end

json_escaped(text::String) = replace(text, '\\' => "\\\\", '"' => "\\\"")

"""
    text(result, format=:table)

The text that the `gpuprof` command would print. The format is `:table` or `:json`, for a view also
`:csv`, and for a comparison also `:markdown`.
"""
function text(result::Result, format::Union{Symbol,AbstractString}=:table)
    format = String(format)
    report = take_text(@api result_text(handle_of(result)::Ptr{Cvoid}, format::Cstring)::Ptr{UInt8})
    format == "csv" && return report
    messages = String[]
    for name in table_names(result)
        name in ("diagnostics", "findings", "values") || continue
        for column in message_columns(stored_table(result, name)), row in 1:length(column)::Int
            column[row] isa String && push!(messages, column[row]::String)
        end
    end
    return with_julia_terms(report, messages, format == "json" ? json_escaped : identity)
end
