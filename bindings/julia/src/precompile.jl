# The library is not loaded while the package precompiles, so these are signatures and no workload.
# A scope's own code matters most: compiling it inside a window would show as an idle device.

let NoOptions = typeof(pairs((;)))
    for signature in Any[
        (begin_scope, String), (begin_scope, Symbol), (end_scope, EnteredScope), (work, Int, Int),
        (ForgetKey(C_NULL, 0), Context), (release, Handle), (settings_to_record, Bool, NoOptions),
        (open_window, Handle), (start,), (stop,), (load, String), (save, String, Profile),
        (export_to, String, Profile), (diff, Profile, Profile),
        (summary, Profile), (advice, Profile),
        (scope, Profile, String), (scope, Profile, Vector{String}), (activities, Profile),
        (getproperty, Result, Symbol), (getproperty, Table, Symbol), (text, Result),
        (settings_for, String, Any), (spell, Any, Option), (cell_text, Any), (shown_columns, Table),
        (message_columns, Table), (columns, Table), (known_options,),
    ]
        precompile(signature[1], signature[2:end])
    end
    for output in (IOContext{Base.TTY}, IOContext{IOBuffer}, IOBuffer),
        shown in (Profile, Result, Table)
        precompile(show, (output, MIME"text/plain", shown))
    end
end
