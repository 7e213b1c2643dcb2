package meter

// JoinData returns wasm with its data segments joined as [Rewrite] joins them, and nothing else changed.
func JoinData(wasm []byte) ([]byte, error) {
	if err := checkHeader(wasm); err != nil {
		return nil, err
	}
	m := &module{out: []byte(header)}
	r := &reader{data: wasm, pos: len(header)}
	for r.left() > 0 {
		start := r.pos
		id := r.byte()
		m.numbersData = m.numbersData || id == sectionDataCount
		if id == sectionData {
			r.sized("bytes in a section", maxModuleSize, func() { m.write(r, section{id: id, rewrite: (*module).dataSection}) })
			continue
		}
		r.skip(r.count("bytes in a section", maxModuleSize))
		m.out = append(m.out, r.since(start)...)
	}
	return m.out, r.err
}
