# Tables of events and of a view's rows.

"""
Rows of events or of a view. `table.name` is a column, and `table[1]` is a row. What is not known is
`missing`, and a scope's path is a vector of names.

It is a vector of named tuples, which Tables.jl accepts as a row table. The data is stored by
column, and [`columns`](@ref) gives it in that form.
"""
struct Table{Row<:NamedTuple} <: AbstractVector{Row}
    # The columns are untyped here, so that code which only passes them on is compiled once.
    names::Vector{Symbol}
    vectors::Vector{Vector}
    rows::Int
end

function Table(names::Vector{Symbol}, vectors::Vector{Vector}, rows::Int)
    types = Any[eltype(vector) for vector in vectors]
    return Table{NamedTuple{(names...,),Tuple{types...}}}(names, vectors, rows)
end

names_of(@nospecialize table::Table) = getfield(table, :names)
vectors_of(@nospecialize table::Table) = getfield(table, :vectors)
rows_of(@nospecialize table::Table) = getfield(table, :rows)

"""
    columns(table)

A named tuple of the table's own vectors, which Tables.jl accepts as a column table. Nothing is
copied, so `DataFrame(GPUProf.columns(table))` is the quick way to convert many rows.
"""
columns(@nospecialize table::Table) = NamedTuple{(names_of(table)...,)}((vectors_of(table)...,))

Base.size(@nospecialize table::Table) = (rows_of(table),)
Base.IndexStyle(::Type{<:Table}) = IndexLinear()
Base.propertynames(@nospecialize table::Table) = (names_of(table)...,)

function Base.getproperty(@nospecialize(table::Table), name::Symbol)
    index = findfirst(==(name), names_of(table))
    index === nothing || return vectors_of(table)[index]
    # A view's table takes its columns from its rows, and so has none if it is empty.
    isempty(names_of(table)) && return Missing[]
    throw(ArgumentError("There is no column `$name`. Choose from $(join(names_of(table), ", "))."))
end

# Building the row from a tuple would dispatch at run time on which of its values are missing.
@generated function Base.getindex(table::Table{Row}, row::Int) where {Row}
    cells = [:((vectors[$index]::Vector{$type})[row])
             for (index, type) in enumerate(fieldtypes(Row))]
    return quote
        @boundscheck checkbounds(table, row)
        vectors = vectors_of(table)
        $(Expr(:new, Row, cells...))
    end
end

function Base.getindex(@nospecialize(table::Table), rows::AbstractVector{<:Integer})
    checkbounds(table, rows)
    vectors = Vector[vector[rows] for vector in vectors_of(table)]
    return Table(names_of(table), vectors, eltype(rows) == Bool ? count(rows) : length(rows))
end

Base.filter(keep, table::Table) = table[findall(keep, table)]
Base.sort(table::Table; options...) = table[sortperm(table; options...)]

# gpuprof_column and gpuprof_column_type of results.h
struct Column
    name::Cstring
    type::Int64
    values::Ptr{Cvoid}
    known::Ptr{Bool}
    text_count::UInt64
    text_offsets::Ptr{Int64}
    text_bytes::Ptr{UInt8}
end
const UNKNOWN, BOOL, INT64, UINT64, DOUBLE, TEXT, TEXT_LIST = 0:6

function texts_of(column::Column)
    return map(1:Int(column.text_count)) do index
        from = unsafe_load(column.text_offsets, index)
        to = unsafe_load(column.text_offsets, index + 1)
        unsafe_string(column.text_bytes + from, to - from)
    end
end

function fill_column(value_at, ::Type{T}, known::Ptr{Bool}, rows::Int) where {T}
    known == C_NULL && return T[value_at(row) for row in 1:rows]
    return Union{Missing,T}[unsafe_load(known, row) ? value_at(row) : missing for row in 1:rows]
end

read_numbers(::Type{T}, column::Column, rows::Int) where {T} =
    fill_column(row -> unsafe_load(Ptr{T}(column.values), row), T, column.known, rows)

read_indexed(items::Vector{T}, column::Column, rows::Int) where {T} =
    fill_column(row -> items[unsafe_load(Ptr{Int32}(column.values), row)+1], T, column.known, rows)

function read_column(column::Column, rows::Int)
    column.type == BOOL && return read_numbers(Bool, column, rows)
    column.type == INT64 && return read_numbers(Int64, column, rows)
    column.type == UINT64 && return read_numbers(UInt64, column, rows)
    column.type == DOUBLE && return read_numbers(Float64, column, rows)
    column.type == TEXT && return read_indexed(texts_of(column), column, rows)
    column.type == TEXT_LIST || return fill(missing, rows)
    lists = Vector{String}[split(text, '\0')[1:end-1] for text in texts_of(column)]
    return read_indexed(lists, column, rows)
end

"Copies a gpuprof_table, and frees it."
function take_table(pointer::Ptr{Cvoid})
    check(pointer)
    try
        rows = Int(@api table_rows(pointer::Ptr{Cvoid})::UInt64)
        names, vectors = Symbol[], Vector[]
        while true
            next = @api table_column(pointer::Ptr{Cvoid}, length(names)::UInt64)::Ptr{Column}
            next == C_NULL && return Table(names, vectors, rows)
            column = unsafe_load(next)
            push!(names, Symbol(unsafe_string(column.name)))
            push!(vectors, read_column(column, rows))
        end
    finally
        @api table_free(pointer::Ptr{Cvoid})::Cvoid
    end
end
