package alu

// These make kernels of functions that cost enough to be called once for each lane.

func same(k Kernel) kernels { return kernels{k, k} }

func unary[A, R number](function func(A) R) kernels {
	return same(func(f *Frame, o *Operands) {
		r, a, aMask := Column[R](f, o.Result), Column[A](f, o.A), o.A.Mask
		for _, i := range f.Lanes {
			r[i] = function(a[i&aMask])
		}
	})
}

func binary[A, B, R number](function func(A, B) R) kernels {
	return same(func(f *Frame, o *Operands) {
		r, a, b := Column[R](f, o.Result), Column[A](f, o.A), Column[B](f, o.B)
		for _, i := range f.Lanes {
			r[i] = function(a[i&o.A.Mask], b[i&o.B.Mask])
		}
	})
}

func ternary[T number](function func(T, T, T) T) kernels {
	return same(func(f *Frame, o *Operands) {
		r, a, b, c := Column[T](f, o.Result), Column[T](f, o.A), Column[T](f, o.B), Column[T](f, o.C)
		for _, i := range f.Lanes {
			r[i] = function(a[i&o.A.Mask], b[i&o.B.Mask], c[i&o.C.Mask])
		}
	})
}
