-- A copy of skynet's bootstrap calls this to set up OpenSSL. luanet's TLS needs no setting up.
return { constructor = function() end, destructor = function() end }
