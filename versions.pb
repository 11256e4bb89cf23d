
¾
versions.proto"q
Newer
first (Rfirst
text (	Rtext
wide (Rwide
narrow (Rnarrow
last	 (Rlast"1
Older
first (Rfirst
last	 (Rlastbproto3