# Keyword arguments as the C API's settings. The library's table of options decides all names.

"A table of every keyword argument, with its help and the calls that take it."
options() = take_table(@api settings_describe()::Ptr{Cvoid})

struct Option
    key::String
    field::String
    flag::String
    syntax::String
    used_by::Vector{String}
end

const OPTIONS = Option[]
const OPTIONS_LOCK = ReentrantLock()

function known_options()
    @lock OPTIONS_LOCK if isempty(OPTIONS)
        table = options()
        for row in 1:rows_of(table)
            push!(OPTIONS, Option(table.key[row], coalesce(table.field[row], ""),
                                  coalesce(table.flag[row], ""), table.value[row],
                                  table.used_by[row]))
        end
        define_terms(OPTIONS)
    end
    return OPTIONS
end

# Julia has taken the word `end`.
keyword_of(option::Option) = option.key == "end" ? "stop" : option.key

function option_named(keyword::String, use::String)
    usable = filter(option -> use in option.used_by && option.key != "format", known_options())
    index = findfirst(option -> keyword in (option.key, keyword_of(option)), usable)
    index === nothing || return usable[index]
    throw(ArgumentError("There is no $use option `$keyword`. " *
                        "Choose from $(join(map(keyword_of, usable), ", "))."))
end

number_text(number::Real) = isinteger(number) && abs(number) < 1e18 ? string(Int64(number)) :
                            string(Float64(number))

"The texts that stand for a value, one for each call of gpuprof_settings_set."
function spell(@nospecialize(value), option::Option)::Vector{String}
    value === nothing && return String[]
    value isa Bool && return [value ? "on" : "off"]
    value isa Union{AbstractString,Symbol} && return [String(value)]
    if value isa Real
        startswith(option.syntax, "PERCENT") && return [number_text(100value) * "%"]
        return [number_text(value) * (option.syntax == "TIME" ? "s" : "")]
    elseif value isa Pair
        name, item = value
        return [string(name, '=', item isa Real ? number_text(item) : item)]
    elseif value isa Union{AbstractVector,AbstractSet,AbstractDict,Tuple,NamedTuple}
        items = value isa NamedTuple ? pairs(value) : value
        texts = String[text for item in items for text in spell(item, option)]
        is_list = occursin(r"\.\.\.|=", option.syntax) || option.key in ("only_rows", "ignore_rows")
        (is_list || length(texts) <= 1) && return texts
        throw(ArgumentError("`$(keyword_of(option))` takes one value, and not $(repr(value))."))
    end
    throw(ArgumentError("`$(keyword_of(option))` cannot be a $(typeof(value))."))
end

"`use` is one of the values in the column `used_by` of `options()`."
function settings_for(use::String, @nospecialize(keywords))
    settings = Handle(@api(settings_new()::Ptr{Cvoid}), :gpuprof_settings_free)
    given = NamedTuple(keywords)
    for index in 1:nfields(given)
        option = option_named(String(fieldname(typeof(given), index)::Symbol), use)
        for text in spell(getfield(given, index), option)
            status = @api settings_set(settings::Ptr{Cvoid}, option.key::Cstring,
                                       text::Cstring)::Cint
            status == OK || throw(ArgumentError(last_error()))
        end
    end
    return settings
end
