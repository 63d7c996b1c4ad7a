C     Fixed form
      subroutine legacy(a, n)
      integer n, a(n)
      attributes(device) a
!$cuf kernel do <<<*, 32>>>
      do 10 i = 1, n
        a(i) = a(i) +
     &    i
   10 continue
      end
